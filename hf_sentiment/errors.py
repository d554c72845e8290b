"""The one exception that stands for a user's mistake."""


class UserError(ValueError):
    """A problem that the user can mend. Its message gives the cause and the remedy."""


def first_line(error: BaseException) -> str:
    """The gist of a library's error, for the end of a message of ours."""
    return next((line.strip() for line in str(error).splitlines() if line.strip()), type(error).__name__)
