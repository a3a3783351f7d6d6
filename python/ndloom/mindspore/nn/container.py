"""Cells that hold others."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from .cell import Cell

__all__ = ["CellDict", "CellList", "SequentialCell"]


class CellList(Cell):
    """A list of cells, whose names are their positions."""

    def __init__(self, cells: Iterable[Cell] = (), auto_prefix: bool = True) -> None:
        super().__init__(auto_prefix)
        self.extend(cells)

    def __len__(self) -> int:
        return len(self._cells)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._cells.values())

    def __getitem__(self, index: int | slice) -> Any:
        if not isinstance(index, slice):
            return list(self)[index]
        part = type(self)()
        part._cells.update(list(self._cells.items())[index])  # Their parameters keep their names.
        return part

    def _change(self, method: str, *args: Any) -> None:
        getattr(cells := list(self), method)(*args)
        for name in list(self._cells):
            delattr(self, name)
        self.extend(cells)

    def __setitem__(self, index: int, cell: Cell) -> None:
        self.insert_child_to_cell(list(self._cells)[index], cell)

    def __delitem__(self, index: int | slice) -> None:
        self._change("__delitem__", index)

    def insert(self, index: int, cell: Cell) -> None:
        self._change("insert", index, cell)

    def append(self, cell: Cell) -> None:
        self.insert_child_to_cell(str(len(self)), cell)

    def extend(self, cells: Iterable[Cell]) -> CellList:
        for cell in cells:
            self.append(cell)
        return self

    __iadd__ = extend


class SequentialCell(CellList):
    """Gives each cell's result to the next. It takes cells, a list of them, or a dictionary."""

    def __init__(self, *args: Any) -> None:
        cells = args[0] if len(args) == 1 and not isinstance(args[0], Cell) else args
        super().__init__(() if isinstance(cells, Mapping) else cells)
        for name, cell in cells.items() if isinstance(cells, Mapping) else ():
            self.insert_child_to_cell(name, cell)

    def construct(self, input_data: Any) -> Any:
        for cell in self._cells.values():
            input_data = cell(input_data)
        return input_data


class CellDict(Cell):
    """Cells by their names."""

    def __init__(self, cells: Any = (), auto_prefix: bool = True) -> None:
        super().__init__(auto_prefix)
        self.update(cells)

    def __getitem__(self, key: str) -> Any:
        return self._cells[key]

    def __setitem__(self, key: str, cell: Cell) -> None:
        self.insert_child_to_cell(key, cell)

    __delitem__ = Cell.__delattr__

    def __len__(self) -> int:
        return len(self._cells)

    def __iter__(self) -> Iterator[str]:
        return iter(self._cells)

    def keys(self) -> Any:
        return self._cells.keys()

    def values(self) -> Any:
        return self._cells.values()

    def items(self) -> Any:
        return self._cells.items()

    def update(self, cells: Any) -> None:
        for key, cell in dict(cells).items():
            self[key] = cell
