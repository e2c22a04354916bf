"""The boundary between the commands and generated modules. Nothing else touches one.

A command gets the module's `Model` on the installed runtime, which is the very source that standalone modules copy. So
all that it asks of a model is typed, and a module of another version is known before it is run.
"""

from attrigram_templates.runtime.core.model import Model
from attrigram_templates.runtime.core.results import Result

Attributes = dict[str, float | str | list[float] | None]
LoadedModel = Model[Attributes]
LoadedResult = Result[Attributes]
