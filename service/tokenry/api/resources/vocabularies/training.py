from tokenry.api.http.blueprint import Blueprint
from tokenry.api.http.context import registry
from tokenry.api.resources.jobs.schemas import starts_job, submitter
from tokenry.contract.training import TrainingRequest
from tokenry.registry.database.models import Job

blueprint = Blueprint("training", "Train a vocabulary on a worker")

EXAMPLE = {"name": "demo", "corpora": ["demo"], "vocab_size": 300}


@blueprint.post("/vocabularies", role="writer")
@blueprint.body(TrainingRequest, example=EXAMPLE)
@starts_job(blueprint, "training", EXAMPLE)
def train_vocabulary(body: TrainingRequest) -> Job:
    """Train a vocabulary"""
    return registry().training.submit(body, **submitter())
