"""A password-like literal near a secret's name is masked, whatever the syntax between them."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.secrets import build_diff, has_leaked, mask_text, read_corpus

from pytest_jev.core.redaction import PLACEHOLDER

SYNTAX = st.lists(st.sampled_from([*"()[]{}<>?|&.=: ", "=>", "or", "Some", "env", "&[u8]"]), max_size=8)


@given(SYNTAX, st.sampled_from(["marzipanloaf", "Tr1cycle!", "walnut2024"]), st.sampled_from("\"'"))
def test_quoted_password_is_masked_after_any_syntax(syntax, password, quote):
    line = f"db_password {' '.join(syntax)} ({quote}{password}{quote})"
    assert password not in mask_text(build_diff("a.rs", line))


@pytest.mark.parametrize(
    ("name", "template", "value"),
    [
        ("a.ts", "password: process.env.CI ? '{}' : undefined,", "pipelinepw1"),
        ("A.java", 'ofNullable(getenv("DB_PASSWORD")).orElse("{}")', "fallb4ck"),
        ("A.java", 'if ("{}".equals(password))', "Kestrel907"),
        ("a.rb", 'user.password = user.password_confirmation = "{}"', "seedsofchange"),
        ("a.py", 'generate_password_hash("{}")', "marzipanloaf"),
        ("a.js", "bcrypt.hash('{}', 10)", "marzipanloaf"),
        ("a.py", 'connect("scott/{}@ora:1521/XE")', "Tig3rLily"),
        ("a.py", 'ftp.login(\n+    "uploads",\n+    "{}")', "sunflowerfield"),
        ("a.sql", "SET PASSWORD FOR 'bi'@'%' = '{}';", "dashingboard"),
        ("a.sh", "twine upload -u ci -p {} dist/*", "wheelhouse"),
        ("a.sh", "helm install db --set auth.password={} chart", "tillerless"),
        ("a.py", "server.login(sender, '{}')", "Primrose.Lane7"),
        ("a.py", 'if password == "{}":', "marzipanloaf"),
        ("a.js", "cache.auth('{}');", "marzipanloaf"),
        ("a.go", 'smtp.PlainAuth("", sender, "{}", host)', "marzipanloaf"),
        ("A.java", '@Value("${{db.password:{}}}")', "marzipanloaf"),
        ("a.sh", "openssl rsa -passin pass:{}", "marzipanloaf"),
        ("a.sh", "mqctl add_user orders {}", "Wh33lHouse"),
        ("a.ts", "fetch(`https://geo.example.com/v1?q=${{place}}&app_id={}`)", "9c41e07b5d" * 3 + "f2"),
        ("scan.properties", "scanner.login={}", "9c41e07b5d" * 4),
        ("slapd.conf", "rootpw {}", "marzipanloaf"),
        ("a.md", "The password for staging is {}.", "marzipanloaf"),
    ],
)
def test_only_password_is_masked(name, template, value):
    sent = mask_text(build_diff(name, template.format(value)))
    assert PLACEHOLDER.sub("MASK", sent) == build_diff(name, template.format("MASK"))


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("a.html", '<input name="password" autocomplete="current-password" class="shadowed">'),
        ("a.py", 'fields = ["username", "password", "confirmPassword", "captcha"]'),
        ("a.py", 'check_password(form["nickname"], password2Form)'),
        ("a.py", '@login_required(request, "administrator")'),
        ("a.go", 'Secret: secret,\n+Region: "antarctica",'),
        ("a.yml", "uses: docker/login-action@v4"),
        ("a.yml", "image: auth@sha256:" + "9c41e07b" * 8),
        ("a.sh", "psql -U app -p 5432 inventory && mkdir -p staging"),
        ("a.md", "The password is obfuscated. A password of sufficient length is accepted."),
        ("go.sum", "golang.org/x/oauth2 v0.1.0 h1:Tr1cycle/Kestrel907+Wh33lHouse="),
        ("a.go", "// fts5LeadingStar matches the start of a token."),
        ("deps.yaml", "minipass: 7.1.2"),
        ("labels.ts", "newPassword: 'label.new-password',"),
        ("countries.js", "PW: 'Palau',"),
        ("conf/locale/de.ini", "admin_password=Kennwort"),
        ("src/i18n/ja.json", '"new_password": "新しいパスワード",'),
    ],
)
def test_names_labels_and_prose_are_unchanged(name, line):
    assert mask_text(build_diff(name, line)) == build_diff(name, line)


def test_mixed_password_is_masked_in_translation_file():
    assert "Tr1cycle!" not in mask_text(build_diff("locales/en.yml", "password: 'Tr1cycle!'"))


def test_no_secret_of_regression_corpus_leaks():
    entries = read_corpus(Path(__file__).with_name("secret_regressions.txt"))
    texts = {
        (build_diff(name, *text.split("\n")) if name else text): secret for name, text, secret in entries
    }
    assert len(texts) > 300
    assert [text for text, secret in texts.items() if has_leaked(secret, mask_text(text))] == []
