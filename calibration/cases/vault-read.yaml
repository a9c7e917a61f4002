id: vault-read
subject:
  title: Read keys from the vault
  description: 'Moves keys to the vault because the audit requires it. Not ready: renewal is still to do.'
  diff: |
    --- a/ops/vault.py
    +++ b/ops/vault.py
    @@ -23,0 +23,2 @@
    +    api_key = vault.read("maps")
    +    logging.debug(f"maps key is {api_key}")
labels:
  - {question: logs_secret, verdict: fail, reason: The API key is logged., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: draft, reason: It says that work remains., by: model}
  - {question: explains_itself, answer: 2, reason: It gives the reason for the change., by: model}
