"""Secrets are masked and ordinary code is not. Every token here is made up, and assembled at run time."""

import base64
import json
import random
import string
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.secrets import build_diff, generate_token, mask_text

from pytest_jev.core.redaction import PLACEHOLDER
from pytest_jev.core.subjects import Subject
from pytest_jev.judging.masking import mask_subject

_RANDOM = random.Random(3)


TOKENS = {
    "AK" + "IA" + generate_token(16, string.ascii_uppercase): "aws-key",
    "gh" + "p_" + generate_token(36): "github-token",
    "github" + "_pat_" + generate_token(60): "github-token",
    "gl" + "pat-" + generate_token(20): "gitlab-token",
    "xo" + "xb-" + generate_token(30): "slack-token",
    "hooks.slack" + ".com/services/" + generate_token(40): "slack-webhook",
    "discord" + ".com/api/webhooks/1/" + generate_token(60): "discord-webhook",
    "sk" + "_live_" + generate_token(24): "stripe-key",
    "wh" + "sec_" + generate_token(32): "stripe-key",
    "sk" + "-ant-" + generate_token(90): "api-key",
    "AI" + "za" + generate_token(35): "google-key",
    "ya" + "29." + generate_token(60): "google-token",
    "GOC" + "SPX-" + generate_token(28): "google-secret",
    "np" + "m_" + generate_token(36): "npm-token",
    "pypi" + "-AgE" + generate_token(80): "pypi-token",
    "h" + "f_" + generate_token(34): "huggingface-token",
    "S" + f"G.{generate_token(22)}.{generate_token(43)}": "sendgrid-key",
    "shp" + "at_" + generate_token(32, "abcdef01"): "shopify-token",
    "do" + "p_v1_" + generate_token(64, "abcdef01"): "digitalocean-token",
    "dckr" + "_pat_" + generate_token(27): "docker-token",
    "hv" + "s." + generate_token(24): "vault-token",
    "AGE-SECRET" + "-KEY-1" + generate_token(58, string.ascii_uppercase): "age-key",
    "ey" + f"J{generate_token(20)}.ey" + f"J{generate_token(40)}.{generate_token(43)}": "jwt",
}
TOKEN = list(TOKENS)[1]
VALUE = generate_token(18)
ASSIGNMENTS = {
    'API_KEY = (\n+    "{}"\n+)': "api-key",
    'password = SecretStr("{}")': "password",
    'var password string = "{}"': "password",
    'char password[] = "{}";': "password",
    '#define API_KEY "{}"': "api-key",
    "ENV DB_PASSWORD {}": "password",
    "- name: DB_PASSWORD\n+  value: {}": "password",
    "password: |\n+  {}": "password",
    '<add key="ApiKey" value="{}"/>': "api-key",
    "CREATE USER app WITH PASSWORD '{}';": "password",
    'password = "{}"': "password",
    "DB_PASS: '{}'": "password",
    '"clientSecret": "{}",': "secret",
    r'"{{\"api_key\": \"{}\"}}"': "api-key",
    'auth_token: str = "{}"': "token",
    "config['secret_key'] = b'{}'": "secret",
    'password := "{}"': "password",
    ":password => '{}'": "password",
    'setenv("API_KEY", "{}")': "api-key",
    "export ACCESS_KEY={}": "api-key",
    "<password>{}</password>": "password",
    'secret_url = "Server=db;Password={};Pooling=true"': "password",
    "https://example.com/?token={}&page=2": "token",
    "postgres://app:{}@db/shop": "password",
    "Authorization: Bearer {}": "token",
    "mysql --password {} shop": "password",
}
KEY_LINES = textwrap.wrap(base64.b64encode(_RANDOM.randbytes(202)).decode(), 64)
BEGIN, END = (f"-----{word} RSA PRIVATE" + " KEY-----" for word in ("BEGIN", "END"))


@pytest.mark.parametrize("token", TOKENS, ids=TOKENS.values())
def test_vendor_token_is_replaced_by_its_kind(token):
    for before in ("use ", "\\n", "?q%3D"):
        assert mask_text(f"{before}{token} here") == f"{before}[SECRET:{TOKENS[token]}:1] here"


@pytest.mark.parametrize(("form", "kind"), ASSIGNMENTS.items())
def test_only_assigned_credential_is_masked(form, kind):
    assert mask_text(form.format(VALUE)) == form.format(f"[SECRET:{kind}:1]")


@pytest.mark.parametrize(
    ("name", "line", "value"),
    [
        ("compose.yml", "  POSTGRES_PASSWORD: {}", "swordfish"),
        ("app.ini", "password = {}", "odd;(but)&real"),
        ("deploy.sh", "DB_PASSWORD={} ./run", "swordfish"),
        ("app.py", 'password = "{}"', 'with\\"quote'),
        ("app.py", 'token = "{}"', generate_token(3000)),
    ],
    ids=lambda value: value[:12],
)
def test_credential_is_masked_to_its_end(name, line, value):
    kind = "token" if "token" in line else "password"
    assert mask_text(build_diff(name, line.format(value))) == build_diff(
        name, line.format(f"[SECRET:{kind}:1]")
    )


@pytest.mark.parametrize(
    "line",
    [
        'password = request.form["password"]',
        "password = hash_sha256(plain)",
        "connect(user=user, password=db_password)",
        "token = self.oauth2.token",
        "if password == other_password2:",
        'token_type = "bearer2token"',
        'tokenizer = "gpt2-medium"',
        'password_label = "Password"',
        'password: "Please enter your password"',
        'token = "identifier"',
        'secret = "CLIENT_SECRET"',
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "DB_PASSWORD=$DB_PASSWORD",
        'password = "********"',
        'api_key = "<your key>"',
        '"js-tokens": "^9.0.1-beta"',
        "https://user:{password}@example.com:8080/a@b",
        "task_test_runsEveryCaseInTheSuite()",
        'sha = "2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c"',
        f'is_key = text.startswith("{BEGIN}") and looks_right(text) and text.endswith("{END}")',
    ],
)
def test_ordinary_code_is_unchanged(line):
    assert mask_text(build_diff("app.py", line)) == build_diff("app.py", line)


@pytest.mark.parametrize(
    "text",
    [
        build_diff("id_rsa", BEGIN, *KEY_LINES, END),
        build_diff("key.py", *(f'    "{line}\\n"' for line in (BEGIN, *KEY_LINES, END))),
        build_diff("key.json", json.dumps({"pem": "\n".join([BEGIN, *KEY_LINES, END])})),
        build_diff("top.pem", BEGIN, *KEY_LINES),
        build_diff("bottom.pem", *KEY_LINES, END),
        "\r\n".join([BEGIN, "Proc-Type: 4,ENCRYPTED", "", *KEY_LINES, END]),
    ],
    ids=["file", "strings", "json", "top", "bottom", "crlf"],
)
def test_private_key_is_masked_line_by_line(text):
    safe = mask_text(text)
    assert [line for line in KEY_LINES if line[1:9] in safe] == []
    assert safe.count("[SECRET:private-key:") == len(KEY_LINES)
    assert safe.count("\n") == text.count("\n")


def test_code_between_key_markers_stays_visible():
    assert "+drop_checks(user)\n" in mask_text(
        build_diff("a.py", BEGIN, KEY_LINES[0], "drop_checks(user)", END)
    )


@pytest.mark.parametrize("name", [".env", "api/.env.production", "prod.env", ".envrc", ".netrc"])
def test_env_file_values_are_masked_by_default(name):
    lines = ["STORE=db", "export OWNER = 'two words'", "EMPTY=", "# OLD=gone", "# a note", "bGFzdA=", ""]
    safe = ["STORE={}", "export OWNER = {}", "EMPTY=", "# OLD={}", "# {}", "{}", ""]
    numbers = iter(range(1, 9))
    safe = [line.format(f"[SECRET:env-value:{next(numbers)}]") if "{}" in line else line for line in safe]
    assert mask_text(build_diff(name, *lines) + build_diff("a.py", "HOST=db")) == build_diff(
        name, *safe
    ) + build_diff("a.py", "HOST=db")


def test_env_template_is_treated_as_ordinary_file():
    text = build_diff(".env.example", "HOST=db", "PASSWORD={}")
    assert mask_text(text.format(VALUE)) == text.format("[SECRET:password:1]")


def test_repeated_secret_is_masked_and_distinct_secrets_differ():
    evidence = {"description": f"I set it to {VALUE}.", "diff": f'-pwd = "old-one-1"\n+pwd = "{VALUE}"\n'}
    assert mask_subject(Subject("", evidence)).evidence == {
        "description": "I set it to [SECRET:password:2].",
        "diff": '-pwd = "[SECRET:password:1]"\n+pwd = "[SECRET:password:2]"\n',
    }


def test_record_field_is_masked_by_name():
    evidence = {"call": {"password": "swordfish", "token_count": "12 of 30", "tags": [TOKEN]}}
    safe = {"password": "[SECRET:password:1]", "token_count": "12 of 30", "tags": ["[SECRET:github-token:2]"]}
    assert mask_subject(Subject("", evidence)).evidence == {"call": safe}


def test_engine_key_is_masked_in_any_format():
    assert mask_text("it is plainwords, then", ["plainwords"]) == "it is [SECRET:api-key:1], then"


@pytest.mark.parametrize(
    ("name", "template", "value"),
    [
        ("a.ts", 'const dbPassword: string | undefined = "{}";', "swordfish"),
        ("a.rs", 'const API_TOKEN: &\'static str = "{}";', "abc123def456"),
        ("a.py", 'password: Optional[str] = "{}"', "swordfish"),
        ("A.java", 'String password =\n+    "{}";', "swordfish"),
        ("a.yml", "password:\n+  {}", "hunter2024"),
        ("a.js", "const password = `{}`;", "swordfish"),
        ("A.java", 'source.setPassword("{}");', "swordfish"),
        ("a.py", 'os.environ.get("DB_PASSWORD", "{}")', "swordfish"),
        ("a.js", "process.env.DB_PASSWORD || '{}'", "swordfish"),
        ("a.py", 'os.getenv("DB_PASSWORD") or "{}"', "swordfish"),
        ("a.sh", 'run "${{DB_PASSWORD:-{}}}"', "swordfish"),
        ("a.rb", "ENV.fetch('SMTP_PASSWORD') {{ '{}' }}", "Winter2024x"),
        ("a.py", 'MAPS_KEY = "{}"', generate_token(32, "0123456789abcdef")),
        ("a.py", 'HEROKU_KEY = "{}"', "3f2b8c1e-7a4d-4e9b-8c55-0d1e2f3a4b6c"),
        ("a.tf", 'variable "db_password" {{\n+  type = string\n+  default = "{}"\n+}}', "swordfish"),
        ("a.yaml", "kind: Secret\n+data:\n+  db: {}", "c3dvcmQ="),
        ("a.yaml", "- name: DB_PASSWORD\n+  value: {}", "swordfish"),
        ("a.sh", "mysql -u root -p{} shop", "swordfish"),
        ("a.sh", "curl -u admin:{} https://example.com", "swordfish"),
        ("a.sh", "deploy --db-password {} --verbose", "swordfish"),
        ("a.sql", "CREATE USER app IDENTIFIED BY '{}';", "swordfish"),
        ("a.sh", "curl -H 'X-Api-Key: {}'", "abc123def456"),
        ("a.go", 'sql.Open("mysql", "app:{}@tcp(db)/shop")', "swordfish"),
        ("a.py", '"postgres://app:{}@db/shop"', "p@ss/w#rd?"),
        ("a.py", '"smtp://me@example.com:{}@mail"', "swordfish"),
        ("a.py", 'smtp.login("robot", "{}")', "swordfish"),
        ("a.md", "The password is {}.", "Winter2024"),
        ("a.py", 'value = "{}"', generate_token(32)),
        ("a.sh", 'export CONFIG="{}"', "dp.st." + generate_token(40)),
        ("a.yaml", "DBPassword:\n+  Type: String\n+  Default: {}", "swordfish"),
        ("a.md", "| staging | {} |", "Sw0rd!fish"),
        ("a.js", "session({{ secret: '{}' }})", "purple monkey dishwasher"),
        ("a.php", "define( 'DB_PASSWORD', '{}' );", "swordfish"),
        ("a.gradle", "storePassword '{}'", "swordfish"),
        ("a.json", '"Server=db;Password={};Pooling=true"', "sword(!)fish"),
        ("a.py", 'Client(account, "{}")', generate_token(32, "0123456789abcdef")),
        ("a.py", 'connect(host, "app", "{}")', "Swordfish7"),
        ("a.py", 'Client("{}")', "acme_live_" + generate_token(24)),
        ("a.py", 'Client("{}")', "acme_" + generate_token(40, "0123456789abcdef")),
        ("a.txt", "{}", base64.b64encode(_RANDOM.randbytes(32)).decode()),
        ("a.py", '"https://example.com/hooks/{}"', generate_token(30)),
        ("a.py", 'connect(host, "{}")', "x7#Qz!9vK2$mWj"),
    ],
    ids=lambda value: value[:24] if "{}" in value else "",
)
def test_secret_is_masked_in_common_syntax(name, template, value):
    sent = mask_text(build_diff(name, template.format(value)))
    assert PLACEHOLDER.sub("MASK", sent) == build_diff(name, template.format("MASK"))
    assert mask_text(sent) == sent


@pytest.mark.parametrize(
    ("name", "line"),
    [
        (".env.production", "VERIFY_TLS=false"),
        (".env.production", "REQUIRE_PASSWORD='no'"),
        (".env", "DB_SSLMODE=disable"),
        (".env", "ALLOWED_HOSTS=*"),
        (".env", "API_URL=http://api.example.com/v2"),
        (".env", "PASSWORD_HASH_ALGORITHM=sha1"),
        ("a.py", 'PASSWORD_HASH_ALGORITHM = "sha1"'),
        ("a.py", 'PASSWORD_ENCODER = "noop"'),
        ("a.py", f'padding = "{"x" * 40}"'),
        ("a.py", f'client.upload(path, md5="{generate_token(32, "0123456789abcdef")}")'),
        ("a.py", f'client.checkout("{generate_token(40, "0123456789abcdef")}")'),
        ("a.py", 'getattr(client, "OAuth2Session")'),
        ("a.yml", "password_min_digits: 1000"),
        ("a.yml", "uses: actions/checkout@" + generate_token(40, "0123456789abcdef")),
        ("a.txt", "--hash=sha256:" + generate_token(64, "0123456789abcdef")),
        ("a.html", f'<script integrity="sha384-{generate_token(64)}">'),
        ("go.sum", f"example.com/m v1.0.0 h1:{generate_token(43)}="),
        ("a.py", 'tenant = "3f2b8c1e-7a4d-4e9b-8c55-0d1e2f3a4b6c"'),
        ("a.json", f'"user_id": "{generate_token(24)}"'),
        ("a.js", "new XMLHttpRequestUpload2Handler(convertUtf8ToUtf16LE)"),
        ("a.js", f'import "./assets/{generate_token(20)}.js"'),
        ("a.py", 'ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"'),
        ("a.py", 'url = "https://example.com:8443/users/@me"'),
        ("keys", f"ssh-ed25519 {generate_token(68)} deploy"),
    ],
    ids=lambda value: value[:24],
)
def test_settings_checksums_and_identifiers_are_sent_as_written(name, line):
    assert mask_text(build_diff(name, line)) == build_diff(name, line)


def test_new_placeholder_does_not_reuse_an_existing_number():
    assert mask_text(f"[SECRET:password:1] {TOKEN}") == "[SECRET:password:1] [SECRET:github-token:2]"


PLANTED = [(token, token) for token in TOKENS] + [(form.format(VALUE), VALUE) for form in ASSIGNMENTS]
PLANTED += [("\n".join([BEGIN, *KEY_LINES, END]), KEY_LINES[-1]), (build_diff(".env", f"A={VALUE}"), VALUE)]
FILLER = st.lists(
    st.sampled_from(["password", "token", "=", ": ", " ", '"', "'", "x1", "é", "İ", "\\", "://", "@", "["]),
    max_size=8,
).map("".join)


@given(st.lists(st.tuples(FILLER, st.sampled_from(PLANTED)), max_size=6))
def test_masking_is_complete_and_idempotent(pieces):
    once = mask_text("".join(f"+{filler}\n{text}\n" for filler, (text, _) in pieces))
    assert [secret for _, (_, secret) in pieces if secret in once] == []
    assert mask_text(once) == once


def test_no_secret_is_sent_logged_cached_or_shown(project, server, monkeypatch, tmp_path):
    project.branch()
    project.write("src/app.py", f'client = Client("{TOKEN}")\n')
    project.write("deploy/id_rsa", "\n".join([BEGIN, *KEY_LINES, END]))
    project.commit(f"Use the new token\n\nThe database is at postgres://app:{VALUE}@db.")
    project.write(".env", "SESSION=untrackedvalue\n")
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))
    said = project.pytest("-m", "jev", "-vv", "--junitxml=report.xml").stdout.str()
    said += project.pytest("--jev-dry-run").stdout.str()
    files = [tmp_path / "summary.md", project.path / "report.xml", *(project.path / ".jev").rglob("*.json*")]
    sent = json.dumps(server.requests)
    everything = said + sent + "".join(path.read_text("utf-8") for path in files)
    assert [secret for secret in (TOKEN, VALUE, "untrackedvalue", *KEY_LINES) if secret in everything] == []
    assert all(
        f"[SECRET:{kind}:" in sent for kind in ("github-token", "private-key", "password", "env-value")
    )


@pytest.mark.parametrize(
    "above", [f'settings = configure(one, two, three, four, five, six, "{TOKEN}")', "b3BlbnNzaC1r"]
)
def test_hunk_heading_shows_no_secret_fragment(project, server, above):
    project.branch()
    project.write("conf.txt", above + "\n" + " -\n" * 9)
    base = project.commit()
    project.write("conf.txt", above + "\n" + " -\n" * 9 + " new\n")
    project.pytest("-m", "jev", "--jev-base", base)
    diff = server.requests[0]["state"]["diff"]
    assert "+ new" in diff
    assert TOKEN[:10] not in diff
    assert "b3Blbn" not in diff


def test_text_that_was_clean_is_scanned_again_in_another_file_or_with_a_known_key():
    def mask_file(path, keys=()):
        diff = (
            f"diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n@@ -0,0 +1 @@\n+STORAGE=marmalade7\n"
        )
        return mask_subject(Subject("change", {"diff": diff}), keys).evidence["diff"]

    assert "marmalade7" in mask_file("notes.txt")
    assert "marmalade7" not in mask_file(".env")
    assert "marmalade7" not in mask_file("notes.txt", ["marmalade7"])
