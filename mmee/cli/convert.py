"""mmee convert"""

import json
import shlex
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import get_args

from mmee.cli.options import Commands, add_overwrite_option
from mmee.errors import UsageError
from mmee.io.corpora.conversion import READERS, Conversion, check_document_ids, convert_corpus, describe_conversion
from mmee.io.corpora.files import list_files
from mmee.io.corpora.m2e2 import LABEL_FILES
from mmee.io.corpora.m2e2_export import export_m2e2
from mmee.io.corpora.ontologies import fit_labels, serialize_ontology
from mmee.io.corpora.textee import export_textee
from mmee.io.corpora.tokens import ExportLosses, Offsets
from mmee.io.jsonl import read_results, serialize_result
from mmee.io.output import check_output, open_output, wrap_os_errors
from mmee.ontology import Ontology
from mmee.render.summary import escape_control_characters
from mmee.scoring.labels import Part

_MAX_PRINTED_SKIPS = 20
_FORMATS_WITHOUT_JSON_LINES = ("m2e2", "brat", "imsitu", "swig", "litbank", "meantime", "gum")


def check_output_directory(directory: Path, names: Iterable[str], inputs: Sequence[Path], overwrite: bool) -> None:
    """Refuse a `directory` in which the files `names` cannot be written. It is created when they are."""
    if not (directory.is_dir() or (directory.parent.is_dir() and not directory.exists())):
        raise UsageError(f"{directory}: must be a directory, or a new name in a directory that exists")
    if directory.is_dir():
        for name in names:
            check_output(directory / name, inputs, overwrite, (name,))


def write_file(path: Path, chunks: Iterable[bytes], overwrite: bool) -> None:
    """Write `chunks` to `path`, and create its directory if that is missing."""
    with wrap_os_errors(path.parent):
        path.parent.mkdir(exist_ok=True)
    with open_output(path, overwrite) as file:
        file.writelines(chunks)


def print_messages(messages: Iterable[str]) -> None:
    """Print `messages` to standard error, with control characters escaped."""
    for message in messages:
        print(escape_control_characters(message), file=sys.stderr)


def split_words(text: str, language: str | None) -> list[Offsets]:
    """Return the word offsets of each sentence of `text`, by the extractor's splitter for `language`."""
    from mmee.text.segment import split_sentences  # slow to import

    return [sentence.offsets for sentence in split_sentences(text, language)]


def _describe_skipped(messages: Sequence[str]) -> Iterator[str]:
    for message in messages[:_MAX_PRINTED_SKIPS]:
        yield f"skipped {message}"
    if messages:
        yield f"{len(messages)} inconsistent annotations were skipped"


def _write_ontology(conversion: Conversion, args: Namespace) -> list[str]:
    """Write the ontology beside the output, unless that file is the `--ontology`. Return the lines that say so."""
    output: Path = args.output
    stem = Path(output.stem).stem if output.suffix.lower() == ".gz" else output.stem
    path = output.with_name(f"{stem}.ontology.yaml")
    if conversion.ontology is None or (args.ontology and Path(args.ontology).resolve() == path.resolve()):
        return []
    check_output(path, args.paths, args.overwrite, (".yaml",))
    action = "replaced" if path.exists() else "wrote"
    write_file(path, [serialize_ontology(conversion.ontology)], args.overwrite)
    command = shlex.join(["mmee", "evaluate", str(output), "PREDICTED", "--ontology", str(path)])
    messages = [f"{action} {path}, with the {len(conversion.ontology.types)} types that the output is labelled for"]
    messages.append(f"give it to mmee extract and to: {command}")
    if conversion.is_ontology_inferred:
        messages.append("it lists only the types and roles that occur here, so use the largest split's for every split")
    return messages


def _import_corpus(args: Namespace) -> None:
    inputs = args.paths if args.format in _FORMATS_WITHOUT_JSON_LINES else list_files(args.paths)
    check_output(args.output, inputs, args.overwrite)
    ontology = Ontology.load(args.ontology) if args.ontology else None
    skipped: list[str] = []
    conversion = convert_corpus(args.format, args.paths, ontology, args.map, args.labelled, skipped.append)
    ontology_messages = _write_ontology(conversion, args)
    write_file(args.output, map(serialize_result, conversion.documents), args.overwrite)
    print_messages([*_describe_skipped(skipped), *describe_conversion(conversion), *ontology_messages])


def _export_results(args: Namespace) -> None:
    if args.map or args.labelled:
        raise UsageError(f"{'--map' if args.map else '--labelled'} applies to a corpus that is read, not to an export")
    if args.format == "to-m2e2":
        check_output_directory(args.output, LABEL_FILES, args.paths, args.overwrite)
    else:
        check_output(args.output, args.paths, args.overwrite, (".json", ".jsonl", ".json.gz", ".jsonl.gz"))
    documents = [document for path in args.paths for document in read_results(path)]
    check_document_ids(documents, args.paths[0])
    losses: ExportLosses = Counter()
    if args.ontology:
        losses["labels outside the ontology left out"] = fit_labels(documents, Ontology.load(args.ontology)).total()
    if args.format == "to-m2e2":
        for name, content in export_m2e2(documents, split_words, losses).items():
            write_file(args.output / name, [content], args.overwrite)
    else:
        rows = [row for document in documents for row in export_textee(document, split_words, losses)]
        write_file(args.output, (f"{json.dumps(row)}\n".encode() for row in rows), args.overwrite)
    print_messages([f"{len(documents)} documents", *(f"{count} {loss}" for loss, count in losses.items() if count)])


def _run_convert(args: Namespace) -> int:
    if args.format in READERS:
        _import_corpus(args)
    else:
        _export_results(args)
    return 0


def add_commands(commands: Commands) -> None:
    """Add `mmee convert` to `commands`."""
    parser = commands.add_parser("convert", help="convert a corpus to gold documents, or results to a corpus format")
    parser.set_defaults(run=_run_convert)
    formats = [*sorted(READERS), "to-textee", "to-m2e2"]
    parser.add_argument("format", choices=formats, metavar="FORMAT", help=", ".join(formats))
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="its files and image directories")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", required=True, help="for to-m2e2, a directory")
    parser.add_argument("--ontology", metavar="NAME|FILE", help="spell labels as it does, and leave out the others")
    parser.add_argument("--map", type=Path, metavar="FILE", help="maps the corpus's types or verbs, and their roles")
    parser.add_argument(
        "--labelled",
        action="append",
        choices=get_args(Part),
        metavar="PART",
        help=f"what a partly labelled corpus labels, once for each of: {', '.join(get_args(Part))}",
    )
    add_overwrite_option(parser)
