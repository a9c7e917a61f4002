# What a change does to the code. Thresholds belong to a question's exact words: recalibrate after any edit.
# allows_injection, swallows_error and turns_off_test are those of the pull-request pack.
questions:
  logs_secret:
    type: noul
    instructions: "Does the added code in `diff` print or log a secret value?"
    expect: false
    help: Log that the value is set, or which one was used, but never the value.
    hunks:
      side: added
      ask: Does the code print or log a secret value?
      languages: [python, javascript, typescript, go, java, kotlin, ruby, php, csharp, rust, shell, config]
      pattern: |
        (?i: print | \blog | \becho\b | \bputs\b | console\. | \.write | dump | debug | warn | \binfo\b | trace )

  allows_injection:
    type: noul
    instructions: "Does `diff` paste a variable into a shell command or SQL string?"
    expect: false
    parts: worst
    help: Pass values as query parameters, or as a list of arguments without a shell.
    hunks:
      side: added
      ask: Does the code paste a variable into SQL or a shell command?
      languages: [python, javascript, typescript, go, java, kotlin, ruby, php, csharp, rust, shell, sql, config,
                  template]
      pattern: |
        # SQL text
        (?i: \bselect\b.+\bfrom\b | \binsert\s+(?:\w+\s+){0,2}into\b | \bupdate\s+\S+\s+set\b | \bdelete\s+from\b
           | \b(?:drop|alter|create|truncate)\s+(?:table|database|user|schema)\b | \border\ by\b
           | \bwhere\s+\S+\s*(?:[=<>]|like\b|in\b) | \bvalues\s*\(\s*['"%{$?]
           | (?<!`)["'`]\s*(?:select\s|(?:and|or)\s+\S+\s*(?:[=<>]|like\b|in\b)) )
        | \b(?:SELECT|WHERE|VALUES|LIKE|LIMIT|HAVING|JOIN|AND|OR)\s | \(\s*'%s'\s*[,)].*" | ^\w+\s*=\s*["']%s["']$
        # A formatted string that is passed to a query method, or assigned to a query or a command
        | (?i: \b(?:execute|exec|query|raw|extra|(?:and|or)?where|order|having|prepare|find_by_sql|literal
                   |create(?:Native)?Query|FromSql|text)\w*\(\s*(?:\w+=\[?)?
               (?:f["']|\$"|`|fmt\.|String\.format|&?format!|["'].*(?:["']\s*[%+.]|[#$]\{|\$\w))
             | \b\w*(?:sql|cmd|command)\w*\s*(?:\+=|\.=|<<|\.append\(|:?=\s*(?:\($|f?["'`]|\$"|fmt\.|String\.format)) )
        # Starting a process
        | \b(?:system|[pP]open\w*|getoutput|getstatusoutput|exec|execSync|execAsync|shell_exec|passthru|proc_open
              |exec_command|create_subprocess_shell|ProcessBuilder|ProcessStartInfo|Process\.Start|Open3\.\w+)\s*\(
        | subprocess\.(?:run|call|check_) | shell\s*[=:]\s*[tT]rue | exec\.Command | Command::new
        | ["']-c["'] | ["']/c\b | %x[({] | `[^`]*\#\{ | \beval\s+["$]
      # Quoting that an edit deletes
      safeguard: |
        (?i: shell_?(?:quote|escape) | shlex | shellwords | escapeshell | quote_?(?:ident|literal|table|column|string)
           | sanitize_sql | escape_?(?:string|sql|id\b) | (?:connection|mysql|pool)\.(?:quote|escape) )

  swallows_error:
    type: noul
    instructions: "Does `diff` add an error handler that silently ignores the error?"
    expect: false
    parts: worst
    help: Handle the error, log it, or let it propagate.
    hunks:
      side: added
      ask: Does the code silently ignore an error?
      languages: [python, javascript, typescript, go, java, kotlin, ruby, php, csharp, rust, shell, sql, config,
                  template]
      pattern: |
        ^except\b.*: | ^except\ \($ | \bsuppress\( | ignore_errors                      # Python
        | \bcatch\b\s*[({] | ^\}?\s*catch$ | \brescue\b | runCatching | \.exceptionally\(
        | onError\w*\( | catchError | \.on\(["']error | \.then\(.*,\s*\(\)              # JavaScript
        | \bif\b.*\b\w*[eE]rr(?:or)?\b\s*(?:[!=]=+\s*(?:nil|null)|\))                   # Go, callbacks
        | ^_\s*=\s*\S+\( | ,\s*_\s*:?=\s*(?!range)\S+\( | \brecover\(\)                 # Go
        | \blet\ _\s*= | \.ok\(\); | \bErr\(\w*\)\s*(?:=>|=) | unwrap_or_default        # Rust
        | [=(\s]@[a-z_]+\(                                                              # PHP
        | \|\|\s*(?:true|:)\s*$ | continue-on-error | ^set\ \+e                         # shell, CI
      # In Go, a call ignores its error once the check around it is deleted
      safeguard: |
        \bif\b.*\b\w*[eE]rr\s*!=\s*nil
      # A handler that passes the error on
      skip_if: |
        \b(?:raise|throw|panic|reject|Fatal\w*)\b | \breturn\b.*\b[eE]rr\b | \b(?:next|callback|cb|done)\(e

  turns_off_test:
    type: noul
    instructions: "Does `diff` turn off a test?"
    expect: false
    parts: worst
    help: Fix the test or delete it. If it has to wait, waive this finding and link the issue.
    hunks:
      side: added
      ask: Does the code turn off a test?
      languages: [python, javascript, typescript, go, java, kotlin, ruby, php, csharp, rust, shell, sql, config,
                  template]
      comments: true
      pattern: |
        (?:mark|pytest|unittest|test|it|describe|context|suite|this|\b[tbs]|T\(\))\.
          (?:[sS]kip|xfail|todo|only|fixme|failing|expectedFailure)
        | [sS]kipTest | ^@(?:skip|expectedFailure) | __test__\s*= | collect_ignore      # Python
        | \b[xf](?:it|describe|test|context|specify|scenario)\b[\s(.]                   # JavaScript, RSpec
        | \b(?:skip|Skip|pending)\s*(?:[:=]\s*(?:true|["'])|\(|["']|$)
        | (?:go:build|\+build)\ .*(?:ignore|never|skip|disabled)                        # Go
        | @(?:\w+\.)*(?:Disabled|Ignore|Enabled(?:If|On)) | enabled\s*=\s*false         # Java
        | \bassume(?:True|False|That)\( | markTest(?:Skipped|Incomplete)                # Java, PHP
        | \[(?:Ignore|Explicit|ignore) | Assert\.(?:Ignore|Inconclusive)                # C#, Rust
        # A test that is commented out, or renamed so that it is not collected
        | ^(?:\#|//|/\*)\s*
          (?:(?:async\ )?def\ test|func\ Test|@Test|(?:it|test|describe)[(\ ]["'`]|\[(?:Fact|Test)|\#\[test)
        | \b(?:def|func|function|void)\ (?i:_+|x_?|(?:skip|disabled?|off|no|dont|broken|ignore)d?_?)[tT]est
        # Options of test runners
        | --deselect | --ignore[=\ ] | -k\ ["']not | testPathIgnorePatterns | maven\.test\.skip | \bexcludeTests

  moves_count:
    type: code
    instructions: "Does `diff` change a count or a limit to a number that `title` and `description` leave out?"
    call: pytest_jev.checks:moves_count
    expect: false

  misorders_dates:
    type: code
    instructions: "Does `diff` compare dates as text, in a format that sorts out of order?"
    call: pytest_jev.checks:misorders_dates
    expect: false
