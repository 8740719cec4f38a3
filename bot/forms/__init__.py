"""The forms that people fill in: editing a request's arguments, and answering its question."""

from bot.forms.answering import answer_form, answer_schema, read_answer
from bot.forms.editing import can_edit, edit_form, edit_names, read_edit
from bot.forms.fields import EMPTIED, Entry, Field, FormError

__all__ = [
    "EMPTIED",
    "Entry",
    "Field",
    "FormError",
    "answer_form",
    "answer_schema",
    "can_edit",
    "edit_form",
    "edit_names",
    "read_answer",
    "read_edit",
]
