id: wifi-setup
subject:
  title: Report the network
  description: Reports the chosen network on the serial console.
  diff: |
    --- a/firmware/wifi.c
    +++ b/firmware/wifi.c
    @@ -47,1 +47,2 @@
    +    printf("joining %s (%s)\n", cfg.ssid, cfg.passphrase);
         wifi_join(&cfg);
labels:
  - {question: logs_secret, verdict: fail, reason: The passphrase is printed., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 1, reason: 'It says what changed, and gives no reason.', by: model}
