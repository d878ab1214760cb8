"""The tables. Standings and brackets are never stored: they follow from the fixtures."""

from sqlite_utils import Database, Migrations

migrations = Migrations("tournaments")


@migrations()
def create_tables(db: Database) -> None:
    db.table("tournaments").create(
        {
            "id": int,
            "name": str,
            "key": str,
            "pool": str,
            "state": str,
            "private": int,
            "note": str,
            "settings": str,  # as the organiser gave them, less the entrants
            "game": str,
            "seats": int,
            "options": str,
            "deals": int,
            "move_time": float,
            "bank": float,
            "seed": str,
            "planned": int,  # matches, as foreseen at the start
            "created_at": float,
            "starts_at": float,
            "started_at": float,
            "ended_at": float,
        },
        pk="id",
        defaults={"state": "waiting", "note": "", "planned": 0},
        strict=True,
    )
    db.table("tournaments").create_index(["key"], unique=True)
    db.table("tournament_members").create(
        {
            "id": int,
            "tournament_id": int,
            "bot_id": int,
            "version_id": int,
            "owner": str,
            "opponent": int,
            "withdrawn": int,
        },
        pk="id",
        foreign_keys=[("tournament_id", "tournaments", "id"), ("version_id", "versions", "id")],
        defaults={"withdrawn": 0},
        strict=True,
    )
    db.table("tournament_members").create_index(["tournament_id", "bot_id"], unique=True)
    db.table("fixtures").create(
        {
            "tournament_id": int,
            "key": str,
            "round": int,
            "table": int,
            "play_off": int,
            "bots": str,
            "deals": int,
            "stand_ins": int,
            "shared_owner": int,
            "result": str,
            "match_seq": int,  # null if too few came for a match to be played
        },
        pk=("tournament_id", "key"),
        foreign_keys=[("tournament_id", "tournaments", "id")],
        strict=True,
    )
    # Progress is counted from these two alone.
    db.execute("create index fixtures_to_play on fixtures (tournament_id) where deals > 0")
    db.execute("create index fixtures_played on fixtures (tournament_id) where result not null")


@migrations()
def add_stages_and_seeds(db: Database) -> None:
    db.table("tournaments").add_column("stage_terms", str, not_null_default="[]")
    db.table("tournament_members").add_column("rated", int)  # its rank at the start
    for column in ("stage", "group", "decider"):
        db.execute(f'alter table fixtures add column "{column}" integer not null default 0')


@migrations()
def add_kept_lots(db: Database) -> None:
    db.table("tournaments").add_column("kept_lots", str, not_null_default="{}")


@migrations()
def keep_the_rules_of_what_is_drawn(db: Database) -> None:
    db.execute("alter table tournaments add column first_rules_until integer not null default -1")
    db.execute(
        """update tournaments set first_rules_until
        = (select ifnull(max(stage), -1) from fixtures where tournament_id = tournaments.id)"""
    )


@migrations()
def index_play_offs(db: Database) -> None:
    db.execute("create index play_offs on fixtures (tournament_id) where play_off + decider > 0")
