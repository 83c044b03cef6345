from moto.autoscaling.models import autoscaling_backends
from moto.core import DEFAULT_ACCOUNT_ID as ACCOUNT
from moto.ec2.models import ec2_backends
from moto.iam.models import iam_backends
from moto.utilities.utils import get_partition

# The regions that have been used, in the order of their first use.
regions = []


def ec2_in(region):
    return ec2_backends[ACCOUNT][region]


def scaling_in(region):
    return autoscaling_backends[ACCOUNT][region]


def iam_in(region):
    return iam_backends[ACCOUNT][get_partition(region)]


def replaces(owner, name):
    """Puts the decorated function in the place of a method. It gets the original as its first argument."""

    def install(replacement):
        original = getattr(owner, name)
        setattr(owner, name, lambda *args, **kwargs: replacement(original, *args, **kwargs))

    return install
