"""A local stand-in for UniProt’s search, as its documentation describes it, with made-up data."""

import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

LABELS = {
    "accession": "Entry",
    "id": "Entry Name",
    "gene_primary": "Gene Names (primary)",
    "gene_oln": "Gene Names (ordered locus)",
    "gene_orf": "Gene Names (ORF)",
    "protein_name": "Protein names",
    "organism_id": "Organism (ID)",
    "go": "Gene Ontology (GO)",
    "protein_families": "Protein families",
}
KINASE = "GO:0004672"


def mouse_entries(count, kinases=range(8)):
    """Q9Z000 is Gene0, and so on."""
    return [
        {
            "accession": f"Q{9 - at // 1000}Z{at % 1000:03}",
            "id": f"GEN{at}_MOUSE",
            "gene_primary": f"Gene{at}",
            "protein_name": f"Protein {at} (EC 2.7.11.1) (P{at})",
            "organism_id": "10090",
            "go": "nucleus [GO:0005634]"
            + "; protein serine/threonine kinase activity [GO:0004674]" * (at in kinases),
            "protein_families": "Kinase superfamily, CMGC family" * (at in kinases),
        }
        for at in range(count)
    ]


@dataclass
class UniProt:
    """failures: the status to answer instead, by the request's number. missing: rows never sent."""

    entries: list[dict[str, str]]
    url: str = ""
    failures: dict[int, int] = field(default_factory=dict)
    missing: int = 0
    asked: list[dict[str, str]] = field(default_factory=list)

    def answer(self, query):
        self.asked.append(query)
        if status := self.failures.get(len(self.asked)):
            return status, {}, '{"messages": ["Sorry"]}'
        start, size, fields = (
            int(query.get("cursor", 0)),
            int(query["size"]),
            query["fields"].split(","),
        )
        if size > 500 or not set(fields) <= set(LABELS):
            return 400, {}, '{"messages": ["Invalid parameter"]}'
        taxon = query["query"].split()[0].removeprefix("organism_id:")
        found = [each for each in self.entries if each["organism_id"] == taxon]
        headers = {"X-Total-Results": len(found) + self.missing, "X-UniProt-Release": "2099_01"}
        if start + size < len(found):
            following = urlencode(query | {"cursor": start + size}, safe=",")
            headers["Link"] = f'<{self.url}/uniprotkb/search?{following}>; rel="next"'
        rows = (
            "\t".join(each.get(name, "") for name in fields)
            for each in [LABELS, *found[start : start + size]]
        )
        return 200, headers, "\n".join(rows) + "\n"


@contextmanager
def serving_uniprot(entries):
    uniprot = UniProt(entries)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, text = uniprot.answer(dict(parse_qsl(urlsplit(self.path).query)))
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(text.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        uniprot.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield uniprot
        finally:
            server.shutdown()
