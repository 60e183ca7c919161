"""The demo's input column, and the handlers that keep it in step with the session."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr
from gradio.events import Dependency

from mmee import Document, MmeeError

from .inputs import read_pasted_page, read_upload
from .session import MAX_IMAGES, ImageSlot, Session, TextFields
from .views import FETCH_LABEL, render_alert, render_thumbnail

type Values = dict[Any, Any]  # by Gradio component

# A compare-and-swap in the browser: a response changes only the fields that were not edited after its request.
_APPLY_FIELD_CHANGES = """(changes, ...values) => values.map((value, index) =>
    changes && value === changes.expected[index] && value !== changes.replacement[index]
        ? changes.replacement[index]
        : { __type__: "update" })"""


class ImageRow:
    """The components of one `ImageSlot`."""

    def __init__(self, number: int, slot: ImageSlot | None) -> None:
        with gr.Row(visible=slot is not None, elem_classes="slot") as self.row:
            thumbnail = render_thumbnail(slot.image) if slot else ""
            self.thumbnail = gr.HTML(thumbnail, elem_classes="view", scale=0, min_width=84)
            self.caption = gr.Textbox(
                slot.image.caption if slot else "",
                label=f"Caption {number}",
                placeholder="Caption",
                container=False,
                lines=2,
                max_lines=4,
            )
            self.remove_button = gr.Button("✕", size="sm", scale=0, min_width=30)

    def get_updates(self, previous: ImageSlot | None, slot: ImageSlot | None) -> Values:
        """Return the changes from `previous` to `slot`. The rest is left alone, as the user may be typing in it."""
        if slot is None:
            return {self.row: gr.Row(visible=False)} if previous else {}
        if previous and previous.key != slot.key:
            previous = None
        updates: Values = {}
        if previous is None:
            updates[self.row] = gr.Row(visible=True)
        if previous is None or previous.image.data is not slot.image.data:
            updates[self.thumbnail] = render_thumbnail(slot.image)
        if previous is None or previous.image.caption != slot.image.caption:
            updates[self.caption] = slot.image.caption or ""
        return updates


class Form:
    """Lays out the form for `session` in the current Gradio context, with `ontology_yaml` in its editor."""

    def __init__(self, session: Session, ontology_yaml: str) -> None:
        fields = session.get_text_fields()
        self.session = gr.State(session, time_to_live=24 * 3600)
        self._slot_keys = gr.JSON(session.get_slot_keys(), visible=False)
        self._field_changes = gr.JSON(visible=False)
        instruction = "Paste text, a page's HTML or its address."
        text = gr.Textbox(fields.text, label="Article", info=instruction, lines=8, max_lines=14)
        with gr.Row(elem_id="metadata"):
            title = gr.Textbox(fields.title, label="Title", placeholder="Optional", max_lines=1, scale=3, min_width=150)
            date = gr.Textbox(fields.date, label="Date", placeholder="YYYY-MM-DD", scale=2, min_width=130, max_lines=1)
        self._text_fields = [text, title, date]
        self._image_rows = [ImageRow(number, slot) for number, slot in enumerate(session.slots, 1)]
        self._upload = gr.File(label="Add photos", file_count="multiple", height=76, elem_id="upload")
        self._fetch_images = gr.Checkbox(label=FETCH_LABEL, container=False)
        with gr.Accordion("Event types", open=False):
            self.ontology = gr.Code(ontology_yaml, "yaml", show_label=False, wrap_lines=True, elem_id="ontology")
        with gr.Row():
            self._submit_button = gr.Button("Find events", variant="primary", scale=2, min_width=120)
            self._clear_button = gr.Button("Clear", min_width=70)

    def bind_events(self, alert: gr.HTML, result_views: list[gr.HTML]) -> tuple[Dependency, Dependency]:
        """Register the handlers, and return the submit event and the clear event.

        Errors appear in `alert`, and the progress of fetching a page appears over `result_views`.
        """
        upload_trigger = partial(self._upload.upload, trigger_mode="multiple", show_progress="hidden")
        self._bind_event(alert, upload_trigger, self._add_uploads, [self._upload])
        for index, row in enumerate(self._image_rows):
            remove_trigger = partial(row.remove_button.click, show_progress="hidden")
            self._bind_event(alert, remove_trigger, partial(self._remove_image, index))
        submit_trigger = partial(self._submit_button.click, show_progress_on=result_views)
        submit_event = self._bind_event(alert, submit_trigger, self._submit, [self._fetch_images])
        clear_trigger = partial(self._clear_button.click, show_progress="hidden")
        return submit_event, self._bind_event(alert, clear_trigger, self._clear)

    def _bind_event(
        self,
        alert: gr.HTML,
        trigger: Callable[..., Dependency],
        action: Callable[[Session, TextFields, Values], tuple[TextFields, list[str]]],
        extra_inputs: list[Any] | None = None,
    ) -> Dependency:
        """`action` changes the session, and returns the new text fields and any error messages."""
        captions = [row.caption for row in self._image_rows]
        resets = {self._upload: None} if self._upload in (extra_inputs or []) else {}

        def handle_event(values: Values) -> Values:
            session: Session = values[self.session]
            caption_texts = [values[caption] or "" for caption in captions]
            session.set_captions(dict(zip(values[self._slot_keys], caption_texts, strict=True)))
            previous_slots = list(session.slots)
            fields = TextFields(*(values[component] or "" for component in self._text_fields))
            new_fields, messages = action(session, fields, values)
            updates: Values = {
                alert: gr.HTML(render_alert(messages), visible=bool(messages)),
                self._slot_keys: session.get_slot_keys(),
                self._field_changes: {"expected": list(fields), "replacement": list(new_fields)},
            }
            for row, previous, slot in zip(self._image_rows, previous_slots, session.slots, strict=True):
                updates |= row.get_updates(previous, slot)
            return updates | resets

        row_outputs = [output for row in self._image_rows for output in (row.row, row.thumbnail, row.caption)]
        event = trigger(
            handle_event,
            {self.session, self._slot_keys, *self._text_fields, *captions, *(extra_inputs or [])},
            [alert, self._slot_keys, self._field_changes, *row_outputs, *resets],
            concurrency_id="form",  # one at a time and in order, but without waiting for an extraction
            api_visibility="private",
        )
        event.then(None, [self._field_changes, *self._text_fields], self._text_fields, js=_APPLY_FIELD_CHANGES)
        return event

    def _submit(self, session: Session, fields: TextFields, values: Values) -> tuple[TextFields, list[str]]:
        session.submitted = None
        dropped_ids: list[str] = []
        try:
            page = read_pasted_page(fields.text, values[self._fetch_images])
            if page is not None or session.is_replaced_by(fields.text):
                fields, dropped_ids = session.set_source(page or Document(text=fields.text), fields)
            session.submit(fields)
        except MmeeError as error:
            return fields, [str(error)]
        return fields, _describe_dropped_images(dropped_ids)

    def _add_uploads(self, session: Session, fields: TextFields, values: Values) -> tuple[TextFields, list[str]]:
        if session.is_replaced_by(fields.text):
            session.remove_source_images()
        messages = []
        dropped_ids = []
        for path in map(Path, values[self._upload] or []):
            image = read_upload(path)
            if image is None:
                messages.append(f"{path.name} is not a photo that can be read.")
            elif not session.add_image(image):
                dropped_ids.append(image.id)
        return fields, messages + _describe_dropped_images(dropped_ids)

    def _remove_image(
        self, index: int, session: Session, fields: TextFields, values: Values
    ) -> tuple[TextFields, list[str]]:
        session.remove_image(values[self._slot_keys][index])
        return fields, []

    def _clear(self, session: Session, fields: TextFields, values: Values) -> tuple[TextFields, list[str]]:
        session.clear()
        return TextFields(), []


def _describe_dropped_images(image_ids: list[str]) -> list[str]:
    return [f"The demo takes {MAX_IMAGES} photos, and left out {', '.join(image_ids)}."] if image_ids else []
