"""The language of a file, from its name."""

TEXT = "text"  # prose, translations, styles and generated data

# Suffixes, or whole names where a file has no suffix, in lower case.
LANGUAGES = {
    "python": "py pyi pyw",
    "javascript": "js jsx mjs cjs vue svelte",
    "typescript": "ts tsx mts cts",
    "go": "go",
    "java": "java",
    "kotlin": "kt kts",
    "ruby": "rb rake gemfile rakefile gemspec",
    "php": "php",
    "csharp": "cs",
    "rust": "rs",
    "c": "c h cc cpp cxx hpp",
    "swift": "swift",
    "scala": "scala",
    "elixir": "ex exs",
    "shell": "sh bash zsh bat cmd ps1 mk makefile dockerfile",
    "sql": "sql",
    "config": "yaml yml json jsonc json5 toml ini cfg conf properties env xml csproj gradle tf tfvars "
    "in example npmrc mod coveragerc flake8 eslintrc prettierrc babelrc nvmrc python-version",
    "template": "html htm jinja jinja2 j2 erb hbs ejs tmpl tpl twig jsp cshtml",
    TEXT: "md mdx rst txt adoc po pot csv tsv svg css scss sass less lock sum map snap license authors "
    "changes changelog readme notice codeowners mailmap gitignore gitattributes dockerignore eslintignore "
    "prettierignore editorconfig git-blame-ignore-revs",
}
_LANGUAGE_BY_SUFFIX = {suffix: name for name, suffixes in LANGUAGES.items() for suffix in suffixes.split()}


def detect_language(path: str) -> str | None:
    """Return the key of `LANGUAGES` for `path`, or None if its suffix is unknown."""
    suffix = path.rpartition("/")[2].rpartition(".")[2].lower()
    return _LANGUAGE_BY_SUFFIX.get(suffix) or _LANGUAGE_BY_SUFFIX.get(suffix.partition("-")[0])  # yml-dist
