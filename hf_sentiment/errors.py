"""The one exception that stands for a user's mistake."""


class UserError(ValueError):
    """A problem that the user can mend. Its message gives the cause and the remedy."""
