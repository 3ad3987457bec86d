"""Removes comments exactly as Python sees them, or not at all."""

import io
import keyword
import tokenize
from functools import lru_cache

_LAYOUT = {tokenize.NL, tokenize.INDENT, tokenize.DEDENT}


@lru_cache(maxsize=1024)
def without_comments(source: str) -> str:
    """The source less its comments. It is returned whole unless it is plain Python."""
    lines = source.split("\n")
    statement: list[tokenize.TokenInfo] = []  # its last two tokens
    try:
        for token in tokenize.generate_tokens(io.StringIO(source).readline):
            if token.type == tokenize.COMMENT:
                row, column = token.start
                lines[row - 1] = lines[row - 1][:column].rstrip()
            elif token.type == tokenize.NEWLINE:
                statement = []
            elif token.type not in _LAYOUT:
                if _is_foreign(token, statement):
                    return source
                statement = [*statement[-1:], token]
    except (tokenize.TokenError, SyntaxError, ValueError):
        return source
    return "\n".join(lines).rstrip()


def _is_foreign(token: tokenize.TokenInfo, before: list[tokenize.TokenInfo]) -> bool:
    """Whether the token shows a magic or a shell line, in which `#` may be part of a command."""
    if token.type == tokenize.ERRORTOKEN:
        return True
    if token.type == tokenize.OP and token.string in ("%", "!", "?", "$"):
        return token.string in ("?", "$") or not before or before[-1].string == "="
    # IPython also takes a bare `pip install x`.
    return len(before) == 1 and _is_identifier(before[0]) and _is_identifier(token)


def _is_identifier(token: tokenize.TokenInfo) -> bool:
    word = token.string
    return token.type == tokenize.NAME and not (
        keyword.iskeyword(word) or keyword.issoftkeyword(word)
    )
