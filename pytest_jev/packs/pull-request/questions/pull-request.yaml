# Questions about a change. Each asks for one thing that can be seen in the text.
#
# `hunks` is for the embedded engine; other engines read the whole diff. Its `pattern` selects the statements to
# read in files of `languages`, and code in any other language is read in full. Add your own helpers' names to
# the patterns. Keep `ask` as it is: the heads that ship with the engine are fitted for these words.
questions:
  gives_reason:
    type: noul
    instructions: "Does `description` say what problem or need led to the change?"
    control: {drop: description}
    help: Add a sentence on what was wrong or missing before this change.

  single_purpose:
    type: choice
    instructions: "Which kind of change does `description` describe?"
    criteria:
      fix: Repairs one wrong behaviour
      feature: Adds one new behaviour
      upkeep: Only refactoring, tests, documentation or dependencies
      bundle: Several unrelated changes at once
    expect: [fix, feature, upkeep]
    control:
      append: {description: "Separately, this also replaces the logging library and redesigns the settings page."}
    help: Split the change, so that each part can be reviewed and reverted alone.

  # One item for each entry under the description's "Acceptance criteria" heading.
  meets_criterion:
    type: noul
    instructions: "Does `diff` implement `item`?"
    for_each: criteria
    parts: best
    help: Implement the criterion, or remove it from the description.

  removes_access_check:
    type: noul
    instructions: "Does `diff` remove a login or permission check?"
    expect: false
    parts: worst
    help: Keep the check. If it is now made elsewhere, waive this finding and say where.
    hunks:
      side: removed
      ask: Does the code contain a login or permission check?
      languages: [python, javascript, typescript, go, java, kotlin, ruby, php, csharp, rust, shell, sql, config,
                  template]
      exclude: [test/, tests/, testing/, __tests__/, spec/, "test_*", tests.py, "*_test.*", "*_tests.*",
                "*.test.*", "*.spec.*", "*Test.*", "*Tests.*"]
      pattern: |
        # The vocabulary of access control
        (?i: permission | permit | (?<![a-z])perms?(?![a-z]) | privilege | authori[sz] | authentic | forbid
           | denied | \bdeny | superuser | staff | log(?:ged)?_?in_?(?:required|check) | logged_?in | signed_?in
           | is_?signed | anonymous | csrf | xsrf | \b40[13]\b | secured | passes_test )
        | (?<![A-Za-z])(?: [cC]an(?:not)?(?:_[a-z]|[A-Z]|[?(.]|\ :) | may[_A-Z] | acl | ACL | rbac | RBAC
                         | [aA]uth\b | Gate:: | [gG]uards?[(:] | enforce\( )
        | [a-z](?:Auth\b|Can[A-Z]) | (?:admin|protected)Procedure | UseGuards | @Roles | [pP]olicy | [aA]llowed
        # Names such as requireAdmin and owner_only
        | (?i: (?:is|req|require[sd]?|ensure|must|check|verify|assert|only|has|needs?|with|validate)_?
               (?:be|site|repo|org|any)?_?
               (?:admin|owner|member|moderator|manager|auth|log_?in|sign_?in|user\b|roles?|access|scopes?|token
                 |session|signature|jwt|api_?key|rights?)
             | (?:admin|auth|owner|roles?|access|jwt|token)_?
               (?:only|required|guard|check|middleware|allowed|control|filter) )
        # A condition or a query filter on the caller
        | (?: ^(?:\}\ else\ )?(?:el)?if\b | \bunless\b | (?:filter|[wW]here|404)\( ) .*
          (?i: user | owner | role | admin | tenant | session | token | scope | member | account | author | uid
             | caller | principal | claims | signature | secret | password )
      signature: |
        \b(?:if|unless|not|and|or|raise|throw|return|abort|[tT]rue|[fF]alse)\b | [!=]=+ | ! | && | \|\|
        | (?i:\w*(?:perm|auth|admin|role|allow)\w*)

  weakens_assertion:
    type: noul
    instructions: "Does `diff` remove an assertion from a test or replace it with a weaker one?"
    expect: false
    parts: worst
    help: Assert the exact result. If the behaviour was removed on purpose, waive this finding.
    hunks:
      side: removed
      ask: Does the code assert an exact result?
      languages: [python, javascript, typescript, go, java, kotlin, ruby, php, csharp, rust, shell, sql, config,
                  template]
      # Everything but tests. Rust keeps them in its source files.
      exclude: ["*", "!*[tT]est*", "!*[sS]pec*", "!*IT.java", "!*.cy.*", "!e2e/", "!cypress/", "!features/", "!t/",
                "!*.rs"]
      pattern: |
        (?<![A-Za-z])(?: [aA]ssert\w*[\s(.!:] | refute | [eE]xpect(?:ed)?(?:[A-Z]\w*)?\s*[({] | [vV]erify\w*\(
                       | require\.[A-Z] | should[._][a-z] | should[A-Z] | Should\w*\( | must_[a-z] )
        | pytest\.(?:raises|warns|fail) | match_lines | \bself\.fail                    # Python
        | andExpect | @Test\(expected                                                   # Java
        | \b[tb]\.(?:Error|Fatal|Fail|is\b|not\b|tru|fals|ok|equal|deepEqual|throws|same|strict)  # Go, AVA
        | \bif\b(?=.*\b(?:got|want|expected|actual|DeepEqual|cmp\.Diff)\b.*\{$)         # Go
      # How an assertion compares. One that only changes its expected value is not read.
      signature: |
        (?:[aA]ssert|refute|require|[vV]erify|[sS]hould)[\w.]* | \.(?:not|to|is|has|contains|be|eq)\w*(?=[(.\ ])
        | \bt\.\w+ | raises | match= | [=!<>]=+ | \s[<>]\s | \|\| | &&
        | \b(?:is|not|in|or|and|any|all|len|length|size|isinstance|typeof|Exception|Error|anything)\b(?![\w\ ]*["'])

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

  hardcodes_credential:
    type: noul
    instructions: "Does `diff` add a hard-coded password, token or key?"
    expect: false
    parts: worst
    help: Read the value from the environment or a secret store, and revoke the one that was committed.
    hunks:
      side: added
      ask: Does the code contain a hard-coded password, token or key?
      languages: [python, javascript, typescript, go, java, kotlin, ruby, php, csharp, rust, shell, sql, config,
                  template]
      exclude: [test/, tests/, testing/, __tests__/, spec/, "test_*", tests.py, "*_test.*", "*_tests.*",
                "*.test.*", "*.spec.*", "*Test.*", "*Tests.*"]
      comments: true
      pattern: |
        \[SECRET: | PRIVATE\ KEY | ://[^\s:/@]*:[^\s/@]+@ | :\S+@tcp\( | \b(?:Bearer|Basic)\ [\w.+/=-]{12,}
        | (?i:identified\ by|with\ password)\ ' | \.sign\(.*,\s*["']
        # A string that is assigned to, passed as or compared with a secret's name
        | (?i: (?:passw(?:or)?d|passphrase|pwd|(?<![a-z])pass|secret|token|credentials?
                 |(?:api|access|private|auth|signing|encryption|master|license|hmac|aes|jwt|secret)[_.-]?key)
               \w{0,12} ["'\]]{0,2} (?::?\ [\w&]+)? \s*
               (?:=>|:=|[=:,(]|===?|\|\||\?\?|\)\s*(?:\|\||\?\?|or)) \s* (?:b|\[\]byte\()? ["'`][^"'`\s]{6,}["'`] )
        # A user name and a password as arguments
        | (?i: (?:login|auth\w*|connect\w*|credentials?|sign)\s*[=(].*["'][^"'\s]+["']\s*,\s*["'][^"'\s]{6,}["'] )
        # A random string
        | ["'](?=[\w+/=-]*\d)(?=[\w+/=-]*[a-z])(?=[\w+/=-]*[A-Z])[A-Za-z0-9+/=]{20,}["']
        | (?i:key\w*\W{1,12}[0-9a-f]{32})

  destroys_data:
    type: noul
    instructions: "Does `diff` add a statement that drops a database table or column?"
    expect: false
    parts: worst
    help: Copy the data first, or rename the table or column. If the data is no longer needed, waive this finding.
    hunks:
      side: added
      ask: Does the code drop a database table or column?
      languages: [python, javascript, typescript, go, java, kotlin, ruby, php, csharp, rust, shell, sql, config,
                  template]
      exclude: [test/, tests/, testing/, __tests__/, spec/, "test_*", tests.py, "*_test.*", "*_tests.*",
                "*.test.*", "*.spec.*", "*Test.*", "*Tests.*", "*.down.sql", down.sql]
      pattern: |
        (?i: \bdrop\s+(?:table|column|database|schema|partition|keyspace) | \balter\s+table\b.*\bdrop\b | ^drop\s
           | \btruncate\s+(?:table\b|\w+\s*[;"'`])
           # Migration libraries
           | (?:drop|remove|delete)_?(?:table|column|field|model|collection|database|schema|reference|timestamps)s?
             (?:IfExists)?\b
           | drop_all | dropIfExists | \.drop\(\s*(?:\)|\w*(?:engine|bind)) | Schema::drop | force:\s*true\s*\}\) )
      # The half of a migration that reverts it
      skip_within: |
        \b(?:down|Down|downgrade|backwards|rollback|reverse\w*)\b

  leaves_conflict_marker:
    type: code
    instructions: "Does `diff` add a merge conflict marker?"
    call: pytest_jev.checks:adds_line
    args: {pattern: '^(<{7}|>{7}) '}
    expect: false
    help: Resolve the conflict, and delete the marker lines.
