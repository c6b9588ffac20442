"""The fields of an event's JSON that follow from its template and label. The kernel writes the others."""

from logsim.kernel.mining import Template
from logsim.reading.labels import Labels


def shared_fields(first: dict[str, str], labels: Labels, template: Template, label: int) -> dict[str, object]:
    service, level = labels.names(label)
    return {
        **first,
        "template_id": template.id,
        "template": template.text,
        "level": level,
        "service": service,
        "labels": labels.values(label),
        **({"name": template.name} if template.name else {}),
    }
