"""How a query is answered. Search, runs, evaluation, tuning and fitting all come through here.

parse -> encode -> filter -> retrieve -> features -> fuse -> senses -> page
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from sightword_engine.arrays import Array, largest, largest_of_runs
from sightword_engine.store.segments.segment import id_term
from sightword_engine.system.parallel import in_parallel
from sightword_query.clauses import Clause, Features
from sightword_query.context import Context
from sightword_query.fusion import model
from sightword_query.fusion.combining import joint_log_odds, of_pictures, with_bare
from sightword_query.request import filters, syntax
from sightword_query.request.analyse import Analysed, analyse, check_size, is_listing
from sightword_query.request.encoders import QueryEncoders
from sightword_query.request.feedback import address_of
from sightword_query.request.options import Options
from sightword_query.request.query import Query
from sightword_query.results import explain
from sightword_query.results.cutoff import is_answered
from sightword_query.results.hits import Hit, Hits, Search
from sightword_query.results.operators import Evaluator, Sighting
from sightword_query.results.paging import Pager
from sightword_query.results.sorting import first_allowed, named_fields, rows_at
from sightword_query.retrieval.candidates import Candidates
from sightword_query.senses import expand
from sightword_query.senses.diversify import diversified
from sightword_query.senses.rerank import reranked
from sightword_query.signals.feedback import feedback
from sightword_query.signals.stages import features_of, retrieve, signals_of


@dataclass(frozen=True)
class PreparedQuery:
    """A query that is ready to be ranked. `in_full`, as in a run, no hit is dropped or moved for its sense."""

    options: Options
    parsed: syntax.Parsed
    analysed: Analysed
    allowed: list[Array]  # for each segment, whether each row may be a hit
    is_listing: bool
    in_full: bool

    @property
    def has_senses(self) -> bool:
        """Whether senses can change the ranking."""
        return expand.may_matter(self.analysed, self.options, in_full=self.in_full)


@dataclass(frozen=True)
class Examined:
    """The candidates of some clauses, each clause's features, and which candidates may be hits."""

    clauses: list[Clause]
    candidates: Candidates
    features: list[Features]
    allowed: Array


def search(context: Context, query: Query, options: Options) -> Hits:
    """One page of hits."""
    begin(context, options)
    prepared = prepare(context, query, options, in_full=False)
    pager = Pager(context.snapshot, options, prepared.parsed, prepared.is_listing, context.resources)
    return pager.page(partial(rank, context, prepared), prepared.allowed, prepared.analysed.own_pictures, query.text)


def run(context: Context, queries: Iterable[Query], options: Options) -> Iterator[Hits]:
    """The whole ranking of each query in turn, on every core."""
    begin(context, options)
    return in_parallel(lambda query: ranking(context, prepare(context, query, options, in_full=True)), queries)


def begin(context: Context, options: Options) -> None:
    """Once for any number of queries. The FAISS indexes are asked for first, so that they load beside the encoder."""
    for part in context.snapshot.parts:
        _ = part.segment.pictures.searchable, part.segment.passages.searchable
    for column in (column for column in named_fields(options, context.snapshot.parts) if not column.has()):
        column.check_spelling()
        context.resources.reporter.warn(f"No document has the field '{column.name}'. Check its spelling.")


def prepare(
    context: Context, query: Query, options: Options, *, in_full: bool, encoders: QueryEncoders | None = None
) -> PreparedQuery:
    """Parse, encode and filter."""
    snapshot, parts, parsed = context.snapshot, context.snapshot.parts, syntax.Parsed()
    check_size(query, options)
    if options["syntax"] and query.text:
        parsed = syntax.parse(query.text, parts, resolve_folders=options["resolve_folders"])

    own = QueryEncoders(context.resources, context.statistics, snapshot.contents.reader, options["only"], in_full)
    analysed = analyse(query, parsed, options, snapshot, encoders or own)
    lists = is_listing(query, parsed, analysed.clauses, options, in_full=in_full)

    examples = [] if options["include_examples"] else [*analysed.own_pictures, *analysed.marked]
    examples += snapshot.holding(id_term(query.own_id)) if query.own_id else []
    allowed = filters.allowed_rows(parts, [*filters.conditions(options, parts), *parsed.conditions], examples)
    if options["within"] is not None:
        allowed = list(map(np.logical_and, allowed, rows_at(parts, [address_of(options["within"], snapshot)])))
    return PreparedQuery(options, parsed, analysed, allowed, lists, in_full)


def ranking(context: Context, prepared: PreparedQuery) -> Hits:
    """Its `top` hits."""
    return rank(context, prepared, prepared.allowed, prepared.options["top"], prepared.options["top"])


def rank(context: Context, prepared: PreparedQuery, allowed: list[Array], depth: int, first_page: int) -> Hits:
    """The `depth` best of the allowed documents. Their `more` is false only if no others can be hits.

    Where the hits split among senses, the `first_page` of them shows each.
    """
    snapshot, options = context.snapshot, prepared.options
    if prepared.is_listing:
        listed = first_allowed(snapshot.parts, allowed, options["sort"], depth)
        hits = Hits(map(partial(Search(snapshot, [], extent=options["extent"]).hit, score=1.0), listed))
    elif not prepared.has_senses:
        hits = Hits(_best(context, prepared.analysed.clauses, allowed, depth, options))
    else:
        reading = expand.interpret(prepared.analysed, options["sense"], context.senses)
        found = _best(context, reading.clauses, allowed, depth + reading.further_hits, options)
        if reading.open_word:
            hits = diversified(found, reading.open_word, first_page)
        else:
            hits = reranked(found, reading.picks, asked=bool(options["sense"]), drop=not prepared.in_full)
            hits.more = len(found) > depth
    hits.more |= len(hits) >= depth
    del hits[depth:]
    return hits


def examine(
    context: Context, clauses: list[Clause], allowed: list[Array], top: int, only: str | None, *, lean: bool = False
) -> Examined:
    """Retrieve candidates, and compute their features. If `lean`, only from the signals that the ranking uses."""
    every = [*clauses, *(part for clause in clauses for part in clause.parts.values())]
    signals = proposing = [signals_of(clause, context.statistics, only) for clause in every]
    if lean:
        proposing = [[one for one in own if (one.name == only if only else one.brings_hits)] for own in signals]
        models = (context.model(clause, only) for clause in every)
        used = [model.features_in(own.rankers) | model.features_in(own.gates) for own in models]
        signals = [
            [one for one in own if not names.isdisjoint(one.features)] for own, names in zip(signals, used, strict=True)
        ]
    wanted = [own for own, clause in zip(proposing, every, strict=True) if clause.weight > 0 and not clause.subject]
    candidates = retrieve(every, wanted, context.statistics, allowed, top)
    computed = [features_of(clause, own, candidates) for clause, own in zip(every, signals, strict=True)]
    features, further = computed[: len(clauses)], iter(computed[len(clauses) :])
    passes = np.concatenate([allowed[block.number][block.rows] for block in candidates.blocks])
    for clause, own in zip(clauses, features, strict=True):
        fitted, parts = context.model(clause, only), {words: next(further) for words in clause.parts}
        for fed in (own, *parts.values()) if fitted.first_pass else ():
            fed["feedback"] = feedback(model.log_odds(fitted.first_pass, fed), candidates)
        if clause.affirmed and not clause.formula:
            own |= with_bare(own, parts[clause.affirmed])
        gates = fitted.gates if clause.weight > 0 else {}  # what is to be avoided is avoided, however unlikely it is
        for gated in (own, *parts.values()):
            gated |= fitted.gate_features(model.peaks(gates, gated))
        if clause.formula:
            sightings = {words: Sighting.of(fitted, part) for words, part in parts.items()}
            own |= Evaluator(candidates, fitted, sightings).features(clause.formula, clause.affirmed)
            passes &= own["holds"]
    return Examined(clauses, candidates, features, passes)


def fuse(context: Context, examined: Examined, only: str | None, *, passages: bool = False) -> Array:
    """The probability that each candidate is relevant. It is zero for one that may not be a hit.

    Without `passages`, a document meets each clause with its best unit, and the unit that fits best gets its score.
    """
    models, candidates = [context.model(clause, only) for clause in examined.clauses], examined.candidates
    each = list(map(_log_odds, examined.clauses, models, examined.features))
    weights, stands_for = [clause.weight for clause in examined.clauses], candidates.weights
    chosen: Array | slice = slice(None)
    if not passages and len(candidates.firsts) < len(candidates.units):
        fit = sum(max(weight, 0) * np.maximum(own, -1e3) for own, weight in zip(each, weights, strict=True))
        chosen = largest_of_runs(np.asarray(fit), candidates.firsts)
        each, stands_for = [np.maximum.reduceat(own, candidates.firsts) for own in each], stands_for[chosen]
    scores = np.zeros(len(examined.allowed))
    scores[chosen] = models[-1].probability(joint_log_odds(each, weights, stands_for), examined.features[-1])
    return scores * examined.allowed


def explanation(context: Context, hit: Hit) -> explain.Explanation:
    """Why a hit was found, by the same stages on that document alone."""
    clauses, only, resources = hit.search.wanted, hit.search.only, context.resources
    if context.snapshot is not hit.search.snapshot:
        context = Context(hit.search.snapshot, context.weights, resources)
    signals, gains = [signals_of(clause, context.statistics, only) for clause in clauses], []
    if clauses:
        examined = examine(context, clauses, rows_at(context.snapshot.parts, [hit.address]), 10, only)
        position = np.flatnonzero(examined.allowed & (examined.candidates.units == hit.unit))
        position = position if len(position) else largest(fuse(context, examined, only), 1)
        for clause, own, features in zip(clauses, signals, examined.features, strict=True):
            gains += explain.gains(own, context.model(clause, only).rankers, features, position)
    every = [signal for own in signals for signal in own]
    return explain.Explanation.of(hit, every, gains, resources)


def _log_odds(clause: Clause, fitted: model.Model, features: Features) -> Array:
    """That each candidate meets one clause."""
    own = model.log_odds(of_pictures(fitted.rankers) if clause.pictures_only else fitted.rankers, features)
    if clause.formula:
        own = np.logaddexp(np.where(features["written"], own, -np.inf), features["shown"])
    lifted: Array = np.where(clause.bare_only & features["has_text"], -np.inf, own) + features.get("lift", 0)
    return lifted


def _best(context: Context, clauses: list[Clause], allowed: list[Array], top: int, options: Options) -> list[Hit]:
    """Retrieve, compute features, fuse, and take the `top` hits."""
    if not (context.statistics.size and clauses):
        return []
    examined = examine(context, clauses, allowed, top, only := options["only"], lean=True)
    scores = fuse(context, examined, only, passages=options["passages"])
    best = largest(scores, top)
    best, candidates = best[scores[best] > 0], examined.candidates
    models = [context.model(clause, only) for clause in clauses]
    tail = models[-1].tail if is_answered(clauses, models, examined.features, examined.allowed) else np.inf
    origin = Search(context.snapshot, clauses, only, options["extent"], tail)
    addresses = zip(candidates.parts[best].tolist(), candidates.rows[best].tolist(), strict=True)
    return list(map(origin.hit, addresses, scores[best].tolist(), candidates.units[best].tolist()))
