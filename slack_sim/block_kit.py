"""Block Kit's shapes and limits. Unknown types, unknown keys and nulls are all refused."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date
from typing import Annotated, Any, Literal, NotRequired, Required, TypeVar

from pydantic import AfterValidator, Field
from typing_extensions import TypedDict

from slack_sim.errors import Json


def length(text: str) -> int:
    """UTF-16 units: Slack does not say how it counts, and this is the stricter way."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2


def upto(most: int, least: int = 1) -> AfterValidator:
    def check(value: Any) -> Any:
        if not least <= length(value if isinstance(value, str) else value["text"]) <= most:
            raise ValueError(f"must be {least} to {most} characters")
        return value

    return AfterValidator(check)


def unique(name: str, values: Iterable[str | None]) -> None:
    for value, count in Counter(values).items():
        if value and count > 1:
            raise ValueError(f"{name} {value!r} already exists")


def elements_of(block: Json) -> Iterator[Json]:
    """The buttons, menus and fields of a block."""
    if block["type"] == "actions":
        yield from block["elements"]
    elif (element := block.get("element") or block.get("accessory")) and element["type"] != "image":
        yield element


def _check_element(element: Json) -> Json:
    options = element.get("options", [])
    unique("option value", (option["value"] for option in options))
    for initial in [element.get("initial_option"), *element.get("initial_options", [])]:
        if initial and initial not in options:
            raise ValueError("an initial option must exactly match one of the options")
    if element.get("min_length", 0) > element.get("max_length", 3000):
        raise ValueError("min_length must not pass max_length")
    if float(element.get("min_value", "-inf")) > float(element.get("max_value", "inf")):
        raise ValueError("min_value must not pass max_value")
    return element


def _check_blocks(blocks: list[Json]) -> list[Json]:
    unique("block_id", (block.get("block_id") for block in blocks))
    for block in blocks:
        if block["type"] == "actions":
            unique("action_id", (element.get("action_id") for element in block["elements"]))
        if block["type"] == "section" and not ("text" in block or "fields" in block):
            raise ValueError("a section needs text or fields")
        for part in (block, block.get("accessory", block), *block.get("elements", ())):
            if part["type"] == "image" and ("image_url" in part) == ("slack_file" in part):
                raise ValueError("an image needs either image_url or slack_file")
    return blocks


def _not_empty(value: Json) -> Json:
    if not value:
        raise ValueError("needs at least one field")
    return value


T = TypeVar("T")
Some = Annotated[list[T], Field(min_length=1)]
OneOf = Annotated[T, Field(discriminator="type")]
Element = Annotated[T, Field(discriminator="type"), AfterValidator(_check_element)]
Id = Annotated[str, upto(255)]
Url = Annotated[str, upto(3000)]
Filled = Annotated[str, Field(min_length=1)]
Number = Annotated[str, Field(pattern=r"^-?\d+(\.\d+)?$")]


class Plain(TypedDict):
    type: Literal["plain_text"]
    text: str
    emoji: NotRequired[bool]


class Mrkdwn(TypedDict):
    type: Literal["mrkdwn"]
    text: str
    verbatim: NotRequired[bool]


Text = OneOf[Plain | Mrkdwn]


class Confirm(TypedDict):
    title: Annotated[Plain, upto(100)]
    text: Annotated[Text, upto(300)]
    confirm: Annotated[Plain, upto(30)]
    deny: Annotated[Plain, upto(30)]
    style: NotRequired[Literal["primary", "danger"]]


class MenuOption(TypedDict):
    text: Annotated[Plain, upto(75)]
    value: Annotated[str, upto(150)]
    description: NotRequired[Annotated[Plain, upto(75)]]


class ListOption(TypedDict):
    text: Annotated[Text, upto(75)]
    value: Annotated[str, upto(150)]
    description: NotRequired[Annotated[Text, upto(75)]]


class Control(TypedDict, total=False):
    action_id: Id
    confirm: Confirm
    focus_on_load: bool


class Box(Control, total=False):
    placeholder: Annotated[Plain, upto(150)]


class MultiBox(Box, total=False):
    max_selected_items: Annotated[int, Field(ge=1)]


class Button(Control, total=False):
    type: Required[Literal["button"]]
    text: Required[Annotated[Plain, upto(75)]]
    value: Annotated[str, upto(2000)]
    url: Url
    style: Literal["primary", "danger"]
    accessibility_label: Annotated[str, upto(75)]


class Overflow(Control):
    type: Literal["overflow"]
    options: Annotated[Some[MenuOption], Field(max_length=5)]


class Select(Box):
    type: Literal["static_select"]
    options: Annotated[Some[MenuOption], Field(max_length=100)]
    initial_option: NotRequired[MenuOption]


class MultiSelect(MultiBox):
    type: Literal["multi_static_select"]
    options: Annotated[Some[MenuOption], Field(max_length=100)]
    initial_options: NotRequired[Some[MenuOption]]


class Radios(Control):
    type: Literal["radio_buttons"]
    options: Annotated[Some[ListOption], Field(max_length=10)]
    initial_option: NotRequired[ListOption]


class Checkboxes(Control):
    type: Literal["checkboxes"]
    options: Annotated[Some[ListOption], Field(max_length=10)]
    initial_options: NotRequired[Some[ListOption]]


class DatePicker(Box):
    type: Literal["datepicker"]
    initial_date: NotRequired[date]


class UserSelect(Box):
    type: Literal["users_select"]
    initial_user: NotRequired[Id]


class MultiUserSelect(MultiBox):
    type: Literal["multi_users_select"]
    initial_users: NotRequired[Some[Id]]


class ConversationFilter(TypedDict, total=False):
    include: Some[Literal["im", "mpim", "private", "public"]]
    exclude_external_shared_channels: bool
    exclude_bot_users: bool


class ConversationSelect(Box, total=False):
    type: Required[Literal["conversations_select"]]
    initial_conversation: Id
    filter: Annotated[ConversationFilter, AfterValidator(_not_empty)]


class MultiConversationSelect(MultiBox, total=False):
    type: Required[Literal["multi_conversations_select"]]
    initial_conversations: Some[Id]
    filter: Annotated[ConversationFilter, AfterValidator(_not_empty)]


class TextInput(Box, total=False):
    type: Required[Literal["plain_text_input", "email_text_input", "url_text_input"]]
    initial_value: Annotated[str, upto(3000, least=0)]
    multiline: bool
    min_length: Annotated[int, Field(ge=0, le=3000)]
    max_length: Annotated[int, Field(ge=1, le=3000)]


class NumberInput(Box, total=False):
    type: Required[Literal["number_input"]]
    is_decimal_allowed: Required[bool]
    initial_value: Number
    min_value: Number
    max_value: Number


class SlackFile(TypedDict):
    id: Id


class Image(TypedDict):
    type: Literal["image"]
    image_url: NotRequired[Url]
    slack_file: NotRequired[SlackFile]
    alt_text: Annotated[str, upto(2000)]


class Styled(TypedDict, total=False):
    style: dict[Literal["bold", "italic", "strike", "code"], bool]


class RichWords(Styled):
    type: Literal["text"]
    text: Filled


class RichLink(Styled):
    type: Literal["link"]
    url: Url
    text: NotRequired[str]


class RichUser(Styled):
    type: Literal["user"]
    user_id: Id


class RichGroup(Styled):
    type: Literal["usergroup"]
    usergroup_id: Id


class RichChannel(Styled):
    type: Literal["channel"]
    channel_id: Id


class RichBroadcast(Styled):
    type: Literal["broadcast"]
    range: Literal["here", "channel", "everyone"]


class RichEmoji(Styled):
    type: Literal["emoji"]
    name: Filled


class RichDate(Styled):
    type: Literal["date"]
    timestamp: int
    format: Filled
    url: NotRequired[Url]
    fallback: NotRequired[str]


RichMention = RichUser | RichGroup | RichChannel | RichBroadcast


class RichSection(TypedDict):
    type: Literal["rich_text_section", "rich_text_quote"]
    elements: Some[OneOf[RichWords | RichLink | RichMention | RichEmoji | RichDate]]
    border: NotRequired[Literal[0, 1]]


class RichPreformatted(TypedDict):
    type: Literal["rich_text_preformatted"]
    elements: Some[OneOf[RichWords | RichLink]]
    border: NotRequired[Literal[0, 1]]
    language: NotRequired[Filled]


class RichList(TypedDict):
    type: Literal["rich_text_list"]
    style: Literal["bullet", "ordered"]
    elements: Some[RichSection]
    indent: NotRequired[int]
    border: NotRequired[Literal[0, 1]]


Picker = Select | Radios | Checkboxes | DatePicker | UserSelect | ConversationSelect
MultiPicker = MultiSelect | MultiUserSelect | MultiConversationSelect


class Block(TypedDict, total=False):
    block_id: Id


class Section(Block, total=False):
    type: Required[Literal["section"]]
    text: Annotated[Text, upto(3000)]
    fields: Annotated[Some[Annotated[Text, upto(2000)]], Field(max_length=10)]
    accessory: Element[Button | Overflow | Picker | MultiPicker | Image]
    expand: bool


class Header(Block):
    type: Literal["header"]
    text: Annotated[Plain, upto(150)]


class Divider(Block):
    type: Literal["divider"]


class Context(Block):
    type: Literal["context"]
    elements: Annotated[
        Some[OneOf[Annotated[Plain, upto(3000)] | Annotated[Mrkdwn, upto(3000)] | Image]],
        Field(max_length=10),
    ]


class Actions(Block):
    type: Literal["actions"]
    elements: Annotated[Some[Element[Button | Overflow | Picker]], Field(max_length=25)]


class InputBlock(Block):
    type: Literal["input"]
    label: Annotated[Plain, upto(2000)]
    element: Element[TextInput | NumberInput | Picker | MultiPicker]
    hint: NotRequired[Annotated[Plain, upto(2000)]]
    optional: NotRequired[bool]
    dispatch_action: NotRequired[bool]


class ImageBlock(Block, Image):
    title: NotRequired[Annotated[Plain, upto(2000)]]


class RichText(Block):
    type: Literal["rich_text"]
    elements: Some[OneOf[RichSection | RichPreformatted | RichList]]


AnyBlock = OneOf[
    Section | Header | Divider | Context | Actions | InputBlock | ImageBlock | RichText
]


class ViewBase(TypedDict, total=False):
    blocks: Required[
        Annotated[list[AnyBlock], Field(max_length=100), AfterValidator(_check_blocks)]
    ]
    private_metadata: Annotated[str, upto(3000, least=0)]
    callback_id: Annotated[str, upto(255, least=0)]
    external_id: Annotated[str, upto(255, least=0)]


class Home(ViewBase):
    type: Literal["home"]


class Modal(ViewBase, total=False):
    type: Required[Literal["modal"]]
    title: Required[Annotated[Plain, upto(24)]]
    submit: Annotated[Plain, upto(24)]
    close: Annotated[Plain, upto(24)]
    clear_on_close: bool
    notify_on_close: bool


MessageBlocks = Annotated[list[AnyBlock], Field(max_length=50), AfterValidator(_check_blocks)]
AnyView = OneOf[Home | Modal]
