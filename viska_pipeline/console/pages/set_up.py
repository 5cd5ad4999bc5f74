"""Set-up: what `viska doctor` knows."""

from fastapi import Request, Response

from viska_pipeline.bootstrap.home import examine
from viska_pipeline.console.access import page_router
from viska_pipeline.console.page import Tab, show
from viska_pipeline.gateway.access import AppDep

TAB = Tab(90, "Set-up", "Set-up", "/set-up")
router = page_router()


@router.get(TAB.path)
def set_up(request: Request, app: AppDep) -> Response:
    findings = list(examine(app))
    # This is the page that must still open when the database does not.
    is_down = any(each.name == "database" and each.state == "broken" for each in findings)
    tab = None if is_down else TAB
    return show(request, "set_up", tab, findings=findings, file=app.settings.file)
