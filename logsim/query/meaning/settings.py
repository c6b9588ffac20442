"""The `meaning` section of the configuration."""

from logsim.section import Section

DEFAULT_MODEL = "ibm-granite/granite-embedding-107m-multilingual"


class MeaningSettings(Section, frozen=True):
    enabled: bool | None = None  # unset: off in the daemon, and on in commands once the model is on this machine
    model: str = DEFAULT_MODEL  # a name on the Hugging Face hub, or a folder
