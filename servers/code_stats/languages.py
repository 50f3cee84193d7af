"""Which language a file is in, going by its extension."""

_EXTENSIONS = {
    "Rust": "rs",
    "Python": "py pyi pyw",
    "JavaScript": "js mjs cjs",
    "TypeScript": "ts mts cts",
    "TSX": "tsx",
    "JSX": "jsx",
    "Go": "go",
    "Java": "java",
    "C": "c",
    "C++": "cpp cc cxx",
    "C/C++ Header": "h hpp hh hxx",
    "C#": "cs",
    "Objective-C": "m mm",
    "Ruby": "rb",
    "PHP": "php",
    "Swift": "swift",
    "Kotlin": "kt kts",
    "Scala": "scala",
    "Zig": "zig",
    "Dart": "dart",
    "Lua": "lua",
    "Perl": "pl pm",
    "R": "r",
    "Elixir": "ex exs",
    "Haskell": "hs",
    "Vue": "vue",
    "Svelte": "svelte",
    "HTML": "html htm",
    "CSS": "css",
    "Sass": "scss sass",
    "JSON": "json",
    "YAML": "yaml yml",
    "TOML": "toml",
    "XML": "xml",
    "SQL": "sql",
    "Shell": "sh bash zsh",
    "PowerShell": "ps1",
    "Markdown": "md markdown",
    "reStructuredText": "rst",
    "Handlebars": "hbs",
}
_LANGUAGES = {ext: language for language, exts in _EXTENSIONS.items() for ext in exts.split()}


def language_of(name: str) -> str | None:
    _, dot, extension = name.rpartition(".")
    return _LANGUAGES.get(extension.lower()) if dot else None
