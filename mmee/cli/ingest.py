"""mmee ingest, and mmee db with the edits that a user makes to an incident database."""

from argparse import ArgumentParser, Namespace

from mmee.cli.extract import add_run_options, build_run_options
from mmee.cli.options import Commands


def _run_ingest(args: Namespace) -> int:
    from mmee.batch.ingestion import run_ingestion
    from mmee.store import IncidentStore

    options = build_run_options(args)
    with IncidentStore.open(args.db, create=True) as store:
        return 1 if run_ingestion(options, store)["failed"] else 0


def _run_edit(args: Namespace) -> int:
    from mmee.render.summary import escape_control_characters
    from mmee.store import IncidentStore

    with IncidentStore.open(args.db) as store:
        match args.action:
            case "articles":
                for key in store.list_document_keys():
                    print(escape_control_characters(key))
            case "remove":
                store.remove_article(*args.keys)
            case "merge":
                print(store.merge_incidents(args.incident_ids))
            case "split":
                print(store.split_incident(args.incident_id, args.keys))
    return 0


def _add_database_option(parser: ArgumentParser) -> None:
    parser.add_argument("--db", required=True, metavar="PATH|URL", help="a SQLite file or a postgresql:// URL")


def add_commands(commands: Commands) -> None:
    """Add `ingest` and `db` to the subparsers `commands`."""
    parser = commands.add_parser("ingest", help="add articles or saved results to an incident database")
    parser.set_defaults(run=_run_ingest)
    _add_database_option(parser)
    add_run_options(parser)

    parser = commands.add_parser("db", help="list or remove a database's articles, or merge or split its incidents")
    parser.set_defaults(run=_run_edit)
    actions = parser.add_subparsers(required=True, dest="action", metavar="ACTION")
    actions.add_parser("articles", help="print the key of each article")
    remove = actions.add_parser("remove", help="delete articles")
    remove.add_argument("keys", nargs="+", metavar="KEY", help="an article's key, which is usually its id")
    merge = actions.add_parser("merge", help="merge incidents, and print the id of the result")
    merge.add_argument("incident_ids", nargs="+", type=int, metavar="INCIDENT", help="an incident id")
    split = actions.add_parser("split", help="move articles to a new incident, and print its id")
    split.add_argument("incident_id", type=int, metavar="INCIDENT", help="an incident id")
    split.add_argument("keys", nargs="+", metavar="KEY", help="the key of an article to move")
    for action in actions.choices.values():
        _add_database_option(action)
