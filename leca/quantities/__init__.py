"""Numbers, clock times, dates and units keep their value in a translation.

`in_digits` prepares a source for the model, and `mends` corrects what the model wrote.
`quantity_changes` finds what is still wrong, and `as_written_in` says what would be right.
"""

from leca.quantities.changes import as_written_in, in_digits, mends, quantity_changes
from leca.quantities.quantity import Quantity

__all__ = ["Quantity", "as_written_in", "in_digits", "mends", "quantity_changes"]
