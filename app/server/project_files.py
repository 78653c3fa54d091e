"""A project's files. A request may name the `compound` and the `gene`, and size a figure."""

from dataclasses import replace
from urllib.parse import quote

from flask import Blueprint, Response, request

from meltscope.app.export.paper import file_name
from meltscope.app.export.projects import project_file
from meltscope.app.pages.projects.combined import Combined
from meltscope.app.server.figure_files import asked_paper
from meltscope.app.ui.navigation import open_project

routes = Blueprint("project_files", __name__)


@routes.get("/project-files/<id>/<name>")
def download(id: str, name: str) -> Response:
    project = open_project({"project": id})
    combined, record = Combined.of(project), project.record
    compound, gene = request.args.get("compound"), request.args.get("gene")
    targets = combined.targets
    content = project_file(
        replace(targets, notes=(*combined.absences, *targets.notes)),
        name,
        title=record.name,
        notes=record.notes,
        simulated=combined.is_simulated,
        compound=compound,
        gene=gene,
        paper=asked_paper(request.args),
    )
    stem, format = name.split(".")
    saved_as = quote(file_name(" ".join(filter(None, [record.name, gene or stem])), format))
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{saved_as}"}
    return Response(content, mimetype="application/octet-stream", headers=headers)
