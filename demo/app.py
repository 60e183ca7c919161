"""The demo's page: the form beside the tabs that show its results."""

import logging
from functools import lru_cache, partial
from logging.handlers import BufferingHandler

import gradio as gr

from mmee import Explanation, Extractor, MmeeError, Ontology, Result
from mmee.io import read_documents

from .form import Form, Values
from .incidents import REPORTS_DIRECTORY, build_incident_page
from .inputs import EXAMPLE_PATH, format_ontology_yaml, read_document
from .session import Session
from .views import render_alert, render_incidents, render_views

_TAB_NAMES = ("Events", "Similarities", "Sentence graphs", "Situation graphs", "Role attention", "Incidents")
_HEADING = "<h1>mmee</h1> Who did what to whom, where and when, in a news article and its photos."
_MAX_LOG_RECORDS = 10_000
_UPLOAD_LIFETIME_SECONDS = 600


class DemoApp:
    """Builds `blocks`, the Gradio app that serves `extractor`."""

    def __init__(self, extractor: Extractor) -> None:
        self._load_extractor = lru_cache(4)(partial(_apply_ontology, extractor))
        example = read_document(EXAMPLE_PATH)
        ontology_yaml = format_ontology_yaml(extractor.ontology)
        # This also loads the backbones, so that the first request does not wait for them.
        self._report_results = list(extractor.pipe(read_documents(REPORTS_DIRECTORY)))
        initial_views = self._render_views(self._load_extractor(ontology_yaml)[0].explain(example), [])
        delete_cache = (_UPLOAD_LIFETIME_SECONDS, _UPLOAD_LIFETIME_SECONDS)
        self.blocks = gr.Blocks(title="mmee", analytics_enabled=False, fill_width=True, delete_cache=delete_cache)
        with self.blocks:
            self._build_layout(Session(example), ontology_yaml, initial_views)
            self._bind_events()

    def _build_layout(self, session: Session, ontology_yaml: str, initial_views: list[str]) -> None:
        create_view = partial(gr.HTML, elem_classes="view")
        with gr.Row(elem_id="heading"):
            create_view(_HEADING, scale=3, min_width=300)
            self._views = [create_view(initial_views[0], min_width=300)]
        with gr.Row():
            with gr.Column(scale=1, min_width=340):
                self._form = Form(session, ontology_yaml)
            with gr.Column(scale=3, min_width=340, elem_id="results"):
                self._form_alert = create_view(visible=False)
                self._extraction_alert = create_view(visible=False)
                for name, html in zip(_TAB_NAMES, initial_views[1:], strict=True):
                    with gr.Tab(name):
                        self._views.append(create_view(html))

    def _render_views(self, explanation: Explanation, session_results: list[Result]) -> list[str]:
        """Return the HTML of the download links and of each tab."""
        incident_page = build_incident_page([*self._report_results, *session_results])
        return [*render_views(explanation), render_incidents(incident_page)]

    def _bind_events(self) -> None:
        for event in self._form.bind_events(self._form_alert, self._views[1:]):
            event.then(
                self._update_results,
                {self._form.session, self._form.ontology},
                [self._extraction_alert, *self._views],
                concurrency_id="extractor",  # it serves one document at a time
                trigger_mode="multiple",
                show_progress_on=self._views[1:],
                api_visibility="private",
            )

    def _update_results(self, values: Values) -> Values:
        """Show the results of the submitted document. With none, or after an error, the views are emptied."""
        session: Session = values[self._form.session]
        document = session.submitted
        new_views = [""] * len(self._views)
        alert = ""
        try:
            if document is not None:
                extractor, warnings = self._load_extractor(values[self._form.ontology] or "")
                explanation = extractor.explain(document)
                session.add_result(explanation.result)
                new_views = self._render_views(explanation, session.results)
                alert = render_alert(warnings, is_error=False)
        except MmeeError as error:
            alert = render_alert([str(error)])
        updates: Values = dict(zip(self._views, new_views, strict=True))
        return updates | {self._extraction_alert: gr.HTML(alert, visible=bool(alert))}


def _apply_ontology(extractor: Extractor, ontology_yaml: str) -> tuple[Extractor, list[str]]:
    """Return an extractor for `ontology_yaml`, and the warnings that it logged about unused wording."""
    logger = logging.getLogger("mmee.ontology")
    handler = BufferingHandler(_MAX_LOG_RECORDS)
    logger.addHandler(handler)
    try:
        configured = extractor.with_ontology(Ontology.parse_yaml(ontology_yaml))
    finally:
        logger.removeHandler(handler)
    return configured, list(dict.fromkeys(record.getMessage() for record in handler.buffer))
