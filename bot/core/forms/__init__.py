"""The forms that people fill in: editing a request's arguments, and answering its question."""

from bot.core.forms.answering import answer_form, read_answer
from bot.core.forms.editing import can_edit, edit_form, read_edit
from bot.core.forms.fields import Entry, Field, FormError

__all__ = [
    "Entry",
    "Field",
    "FormError",
    "answer_form",
    "can_edit",
    "edit_form",
    "read_answer",
    "read_edit",
]
