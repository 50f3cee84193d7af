"""The Clients page: which server is in which client, for all of the user's work or one project."""

import os
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QComboBox, QMenu, QWidget

from tray.control.clients import AddProject, ForgetProject, Listing, Place
from tray.control.importing import Restore
from tray.ui.clients.directory import Directory
from tray.ui.clients.editors import open_file
from tray.ui.clients.grid import Grid
from tray.ui.clients.history import HistoryDialog
from tray.ui.clients.importing import Invitation, start_import
from tray.ui.clients.registrar import Registrar
from tray.ui.clients.restoring import start_restore
from tray.ui.clients.standing import folder_name, is_present, is_usual, place_title
from tray.ui.clients.troubles import TroubleBanner
from tray.ui.dialogs import pick_path
from tray.ui.engine import EngineLink
from tray.ui.layouts import FittedArea, Grow, clear, column, row
from tray.ui.theme import MARGIN, SECTION_GAP
from tray.ui.widgets import Button, Label, plain_tooltip

#: Of the page's height. The rest belongs to the ticks, however much has gone wrong.
BANNERS_SHARE = 0.32
SCOPE_CHARACTERS = 20


class ClientsPage(QWidget):
    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self._link = link
        self._directory = Directory.of(link)
        self._projects: list[str] | None = None
        #: The project that is shown, or is about to be. Empty: the clients' own lists.
        self._project = ""
        self._show_all = False
        self._troubles: dict[str, TroubleBanner] = {}
        self._trouble_column = column()
        self._invitation = Invitation(link)
        self._banners = FittedArea(column(self._trouble_column, self._invitation, None))
        self.registrar = Registrar(link)
        self.grid = Grid(self._directory)
        self.grid.flipped.connect(self.registrar.flip)
        self.grid.menu_wanted.connect(self._show_menu)
        self.scope = QComboBox(minimumContentsLength=SCOPE_CHARACTERS)
        self.scope.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.scope.setAccessibleName("Where the servers are for")
        self.scope.activated.connect(lambda: self._show_project(self.scope.currentData()))
        add = Button("Add a project…", self._pick_project, "quiet", icon="plus")
        self._forget = Button(
            "Forget project",
            lambda: link.ask(ForgetProject(self._project)),
            "quiet",
            tip="Stop listing this folder. Its files stay as they are.",
        )
        self._more = Button("Show other clients", self._reveal, "quiet")
        history = Button("History", lambda: HistoryDialog(self, link).open(), icon="history")
        bring = Button("Import servers…", lambda: start_import(self, link), "quiet")
        restore = Button(
            "Restore all clients…",
            lambda: start_restore(self, link, "all clients", Restore()),
            "quiet",
            tip="Turn MCP Tray's entries into plain ones, which run without it.",
        )
        lead = Label("Tick a server to add it to a client.", "muted", wrap=True)
        header = row(Grow(column(Label("Clients", "title"), lead, gap=4)), history)
        layout = column(
            header,
            self._banners,
            row(self.scope, add, None, self._forget),
            Grow(self.grid),
            self.registrar,
            row(self._more, None, bring, restore),
            gap=10,
        )
        layout.setContentsMargins(MARGIN, SECTION_GAP + 4, MARGIN, 10)
        self.setLayout(layout)
        self._directory.changed.connect(self._refresh)
        link.changed.connect(self._fill_grid)
        self._invitation.refresh()
        self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._banners.setMaximumHeight(round(self.height() * BANNERS_SHARE))

    def _refresh(self) -> None:
        listings = self._directory.listings.values()
        projects = list(dict.fromkeys(it.place.project for it in listings if it.place.project))
        if projects != self._projects:
            self._list_projects(projects)
        self._show_troubles()
        self._fill_grid()

    def _list_projects(self, projects: list[str]) -> None:
        self._projects = projects
        self.scope.clear()
        self.scope.addItem("For all your work", "")
        names = [folder_name(folder) for folder in projects]
        for number, (folder, name) in enumerate(zip(projects, names, strict=True), 1):
            self.scope.addItem(f"Project: {name if names.count(name) == 1 else folder}", folder)
            self.scope.setItemData(number, plain_tooltip(folder), Qt.ItemDataRole.ToolTipRole)

    def _show_troubles(self) -> None:
        troubled: dict[str, Listing] = {}
        for listing in self._directory.listings.values():
            if listing.problem or listing.loss:  # One file may hold many lists.
                troubled.setdefault(listing.path, listing)
        if list(troubled) != list(self._troubles):
            clear(self._trouble_column)
            self._troubles = {path: TroubleBanner(self._link) for path in troubled}
            for banner in self._troubles.values():
                self._trouble_column.addWidget(banner)
        for path, banner in self._troubles.items():
            banner.show_listing(troubled[path])
        self._banners.setVisible(bool(troubled or self._invitation.label.text()))

    def _fill_grid(self) -> None:
        self.scope.setCurrentIndex(max(self.scope.findData(self._project), 0))
        project = self.scope.currentData()
        here = [it for it in self._directory.listings.values() if it.place.project == project]
        usual = list(filter(is_present, here)) or list(filter(is_usual, here))
        shown = here if self._show_all else usual
        self.grid.cells.is_paused = self._link.snapshot.is_paused
        self.grid.cells.show(self._link.snapshot.servers, shown)
        self._more.setVisible(len(shown) < len(here))
        self._forget.setVisible(bool(project))

    def _reveal(self) -> None:
        self._show_all = True
        self._fill_grid()

    def _show_project(self, folder: str) -> None:
        self._project = folder
        self.registrar.hide()
        self._fill_grid()

    def _pick_project(self) -> None:
        def picked(folder: str) -> None:
            real = os.path.realpath(folder)  # As the engine will list it.
            self._link.ask(AddProject(real), lambda _: self._show_project(real))

        pick_path(self, "Choose the project's folder", picked, folder=True)

    def _show_menu(self, listing: Listing, corner: QPoint) -> None:
        link, client, project = self._link, listing.place.client, listing.place.project
        line = listing.problem.line if listing.problem else 0
        # Restoring takes in the client's private list for the project as well.
        whom = place_title(listing.title, Place(client, project))
        menu = QMenu(self)
        menu.addAction("Open its file", partial(open_file, link, listing.path, line))
        menu.addAction("Import its servers…", partial(start_import, self, link, client, project))
        menu.addAction(
            "Restore plain entries…",
            partial(start_restore, self, link, whom, Restore(client, project)),
        )
        menu.aboutToHide.connect(menu.deleteLater)
        menu.popup(corner)
