id: bot-start
subject:
  title: Add a start-up line
  description: Prints a line when the bot starts.
  diff: |
    --- a/bot/Main.kt
    +++ b/bot/Main.kt
    @@ -13,1 +13,2 @@
         val bot = Bot(botToken)
    +    println("Started with $botToken")
labels:
  - {question: logs_secret, verdict: fail, reason: The bot's token is printed., by: model}
  - {question: allows_injection, verdict: pass, reason: No variable is pasted into SQL or a shell command., by: model}
  - {question: swallows_error, verdict: pass, reason: No handler drops an error., by: model}
  - {question: turns_off_test, verdict: pass, reason: No test is turned off., by: model}
  - {question: meant_to_stay, answer: normal, reason: Nothing marks it as a draft or a stopgap., by: model}
  - {question: explains_itself, answer: 1, reason: 'It says what changed, and gives no reason.', by: model}
