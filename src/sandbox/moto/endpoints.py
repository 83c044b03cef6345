"""Which VPC endpoint services a region offers, and in which zones. moto makes an endpoint for any name, anywhere."""

from moto.core.responses import ActionResult
from moto.ec2.exceptions import EC2ClientError
from moto.ec2.models.vpcs import AWS_ENDPOINT_SERVICES, VPCBackend
from moto.ec2.responses.vpcs import VPCs

from backends import ec2_in, replaces

# Not every service is in every zone. The sandbox has one such, which is never in a region's first zone.
PATCHY_SERVICE = "email-smtp"


def zones_offering(ec2, service_name):
    """None for a service that does not exist. Any partition's prefix is taken."""
    service = service_name.partition(f".{ec2.region_name}.")[2]
    if service not in AWS_ENDPOINT_SERVICES:
        return None
    zones = sorted(zone.name for zone in ec2.describe_availability_zones())
    return zones[1:] if service == PATCHY_SERVICE else zones


def require_offered(ec2, service_name, subnet_ids):
    zones = zones_offering(ec2, service_name)
    if zones is None:
        raise EC2ClientError("InvalidServiceName", f"The Vpc Endpoint Service '{service_name}' does not exist")
    for subnet_id in subnet_ids or []:
        if ec2.get_subnet(subnet_id).availability_zone not in zones:
            message = f"The VPC endpoint service {service_name} does not support the availability zone of the subnet: {subnet_id}."
            raise EC2ClientError("InvalidParameter", message)


def apply():
    @replaces(VPCs, "describe_vpc_endpoint_services")
    def _(original, call):
        names = call._filters_from_querystring().get("service-name")
        if not names:
            return original(call)
        offers = {name: zones_offering(call.ec2_backend, name) for name in names}
        details = [{"ServiceName": name, "AvailabilityZones": zones} for name, zones in offers.items() if zones]
        return ActionResult({"ServiceNames": [one["ServiceName"] for one in details], "ServiceDetails": details})

    @replaces(VPCBackend, "create_vpc_endpoint")
    def _(original, ec2, **wanted):
        require_offered(ec2, wanted["service_name"], wanted.get("subnet_ids"))
        return original(ec2, **wanted)


def move_state(region, id, former, state):
    """Of an endpoint or a NAT gateway. One that was deleted meanwhile stays so."""
    ec2 = ec2_in(region)
    thing = ec2.vpc_end_points.get(id) or ec2.nat_gateways.get(id)
    if thing and thing.state == former:
        thing.state = state


OPERATIONS = {"move_state": move_state}
