"""Damaged and hostile files for every parser, under a cap on memory. Each must give a graph or a clear error.

`python -m tests.fuzzing 100000` tries that many random edits, and then the long repetitive files.
"""

import io
import random
import resource
import sys
import time

import fastlp

MEMORY = 2 << 30
SAMPLES = {
    "csv": 'title\n# note\nsource,target,weight\na,"b c",1\nb,a,0\nc,a,2\n',
    "txt": "% c\n3 3\n10 1 2 z\n20 2 3 x\n30 3 1 x\n",
    "konect": "% sym dynamic\n% 3 3 3\n1 2 +1 5\n2 3 +1 6\n1 2 -1 7\n",
    "mitab": "#ID(s) interactor A\tID(s) interactor B\tx\na\tb\tc\n-\tb\td\n",
    "pajek": '*Vertices 3 1\n1 "a b" 0.5\n2 b\n*Edges\n1 2 1.0\n*Arcslist\n3 1 -2\n*Matrix\n0 1\n',
    "metis": "3 2 001\n2 5\n1 5 3 1\n2 1\n",
    "dimacs": "c x\np sp 3 2\nn 1 5\na 1 2 7\na 2 3 1\n",
    "sif": "a pp b c\nd\nb pd c\n",
    "adjlist": "# x\na: b, c\nb: c\nd:\n",
    "gml": 'graph [ node [ id 1 label "a&amp;" g [ x 1 ] ] node [ id 2 ] edge [ source 1 target 2 value 3e-1 ] ]',
    "graphml": '<graphml><key id="n" attr.name="name"><default>1</default></key><graph><node id="a">'
    '<data key="n">A</data></node><edge source="a" target="a"/></graph></graphml>',
    "json": '{"nodes": [{"id": "a"}, {"id": [1, 2]}, 3], "links": [{"source": "a", "target": 3, "value": 2}, '
    '["a", 3]]}',
    "jsonl": '{"source": 1, "target": 2, "weight": 0}\n{"source": "a", "target": [2], "weight": 1.5}\n',
    "mtx": "%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n2 1 5\n3 2 7\n",
}
PIECES = [*'019-a ,;|:.\t\n\n"#%*[]{}<>é²\0', "::", "null", "true", "1e999", "9" * 30, "source"]
OPTIONS = [
    {},
    {},
    {"weight": True, "combine": "max"},
    {"bipartite": True},
    {"header": True},
    {"source": 0, "target": 1},
]
RUNS = [
    "\n",
    " ",
    "1",
    "1 2\n\n",
    "#",
    "#a b\n",
    "% \n",
    '"',
    '"a" ',
    ",",
    "a ",
    "\t",
    "[",
    "x [ ",
    "c\n",
    "'",
    "a:",
    "A",
    "<a>",
]


def edited(text, rng):
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(text) + 1)
        copied = text[rng.randrange(len(text) + 1) :][:12]
        new = copied if rng.random() < 0.2 else "".join(rng.choices(PIECES, k=rng.randint(0, 3)))
        text = text[:start] + new + text[start + rng.choice([0, 0, 1, 2, 8, 40]) :]
    return text


def check(text, format, options):
    """Returns the seconds that reading took."""
    start = time.perf_counter()
    try:
        graph = fastlp.read_graph(io.BytesIO(text.encode()), format, **options)
    except ValueError as error:
        refusal = error
    else:
        refusal = None
        assert graph.out_degrees.sum() == (2 - graph.is_directed) * len(graph.edges)
    if refusal:
        # A parser's complaint about the file is fine. An IndexError or the like is a fault in a reader.
        complaints = ValueError | SyntaxError | RecursionError | OverflowError | None
        assert isinstance(refusal.__cause__, complaints), (text[:200], format, options, refusal.__cause__)
        assert len(str(refusal)) < 4000, (text[:200], format, options)
    return time.perf_counter() - start


def fuzz(count, length):
    """Returns the longest time for an edited file, and for one with a run of `length` characters."""
    for format, text in SAMPLES.items():
        fastlp.read_graph(io.StringIO(text), format)
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    rng = random.Random(0)
    edits = [
        check(edited(SAMPLES[format], rng), format if rng.random() < 0.8 else None, rng.choice(OPTIONS))
        for format in rng.choices(list(SAMPLES), k=count)
    ]
    runs = []
    for format, text in SAMPLES.items():
        for run in RUNS:
            place = rng.choice([0, rng.randrange(len(text)), len(text)])
            long = text[:place] + run * (length // len(run)) + text[place:]
            runs.append((check(long, rng.choice([format, None]), {}), format, run, place))
    return max(edits), max(runs)


if __name__ == "__main__":
    print(*fuzz(int(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 1_000_000))
