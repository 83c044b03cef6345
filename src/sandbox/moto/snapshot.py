"""The part of moto's state that nodes and pods meet, in one answer. account/view.ts declares its shape."""

import json

from moto.ec2.models.instance_types import INSTANCE_TYPES
from moto.ec2.utils import convert_tag_spec
from moto.efs.models import efs_backends
from moto.elbv2.models import elbv2_backends
from moto.kms.models import kms_backends
from moto.secretsmanager.models import secretsmanager_backends

from backends import ACCOUNT, ec2_in, iam_in, regions, scaling_in
from instances import managed_for
from routing import ipv6_range_of, is_attached
from requirements import type_meeting
from scaling import capacity_of


def to_json(value):
    return json.dumps(without_nulls(value), default=str)


def without_nulls(value):
    if isinstance(value, dict):
        return {key: without_nulls(entry) for key, entry in value.items() if entry is not None}
    return [without_nulls(entry) for entry in value] if isinstance(value, list) else value


def is_on(value):
    return str(value).lower() == "true"


def hardware_of(instance_type):
    found = INSTANCE_TYPES.get(instance_type)
    if not found:
        return None
    network = found["NetworkInfo"]
    return {
        "architectures": found["ProcessorInfo"]["SupportedArchitectures"],
        "cpus": found["VCpuInfo"]["DefaultVCpus"],
        "memoryMiB": found["MemoryInfo"]["SizeInMiB"],
        "interfaces": network["MaximumNetworkInterfaces"],
        "addressesPerInterface": network["Ipv4AddressesPerInterface"],
        "isNitro": found.get("Hypervisor") != "xen",
        "gpus": sum(gpu["Count"] for gpu in found.get("GpuInfo", {}).get("Gpus", [])),
    }


def route_table_of(ec2, subnet):
    tables = [table for table in ec2.route_tables.values() if table.vpc_id == subnet.vpc_id]
    own = [table for table in tables if subnet.id in table.associations.values()]
    return next(iter(own or [table for table in tables if table.main_association_id]), None)


def default_route(table):
    route = next((r for r in table.routes.values() if r.destination_cidr_block == "0.0.0.0/0"), None) if table else None
    if route is None:
        return None
    if route.nat_gateway:
        nat = route.nat_gateway
        address = nat.address_set[0].get("publicIp")
        return {"via": "nat", "subnetId": nat.subnet_id, "publicIp": address} if nat.state == "available" else None
    if route.gateway and route.gateway.id.startswith("igw-"):
        return {"via": "internet-gateway"} if route.gateway.vpc else None
    return {"via": "elsewhere"}


def ipv6_route(table):
    route = next((r for r in table.routes.values() if r.destination_ipv6_cidr_block == "::/0"), None) if table else None
    if route is None:
        return None
    if route.egress_only_igw:
        return "egress-only" if route.egress_only_igw.id in table.ec2_backend.egress_only_internet_gateways else None
    if route.gateway and route.gateway.id.startswith("igw-"):
        return "internet-gateway" if route.gateway.vpc else None
    # A NAT gateway translates only 64:ff9b::/96.
    return None if route.nat_gateway else "elsewhere"


def remote_routes(ec2, table):
    routes = [(r.destination_cidr_block, r.transit_gateway or r.gateway) for r in table.routes.values()] if table else []
    return [cidr for cidr, gateway in routes if cidr and gateway and is_attached(ec2, gateway.id, table.vpc_id)]


def subnet_of(ec2, subnet):
    table, vpc = route_table_of(ec2, subnet), ec2.vpcs.get(subnet.vpc_id)
    return {
        "vpcId": subnet.vpc_id,
        "vpcCidrs": [block["cidr_block"] for block in vpc.get_cidr_block_association_set()] if vpc else [],
        "vpcResolves": bool(vpc) and is_on(vpc.enable_dns_support),
        "cidr": subnet.cidr_block,
        "ipv6Cidr": ipv6_range_of(subnet),
        "assignsIpv6": is_on(subnet.assign_ipv6_address_on_creation),
        "ipv6Route": ipv6_route(table),
        "remoteRoutes": remote_routes(ec2, table),
        "zone": subnet.availability_zone,
        "zoneId": subnet.availability_zone_id,
        "assignsPublicIp": is_on(subnet.map_public_ip_on_launch),
        "routeTableId": table and table.id,
        "defaultRoute": default_route(table),
    }


def rule_of(rule):
    return {
        "protocol": rule.ip_protocol,
        "from": rule.from_port,
        "to": rule.to_port,
        "cidr": rule.cidr_ipv4 or rule.cidr_ipv6,
        "groupId": rule.source_group.get("GroupId"),
        "prefixListId": rule.prefix_list_id,
    }


def security_group_of(group):
    return {
        "vpcId": group.vpc_id,
        "ingress": [rule_of(rule) for rule in group.ingress_rules],
        "egress": [rule_of(rule) for rule in group.egress_rules],
    }


def groups_or_default(ec2, group_ids, vpc_id):
    return list(group_ids or []) or [group.id for group in ec2.groups[vpc_id].values() if group.is_default]


def endpoint_of(ec2, endpoint):
    return {
        "vpcId": endpoint.vpc_id,
        "service": endpoint.service_name,
        "privateDns": is_on(endpoint.private_dns_enabled),
        "routeTableIds": endpoint.route_table_ids or [],
        "subnetIds": endpoint.subnet_ids or [],
        "groupIds": groups_or_default(ec2, endpoint.security_group_ids, endpoint.vpc_id),
    }


def instance_of(ec2, instance):
    association = ec2.iam_instance_profile_associations.get(instance.id)
    roles = association.iam_instance_profile.roles if association else []
    roles = [instance.managed_role] if managed_for(instance) else roles
    metadata = instance.metadata_options
    return {
        "type": instance.instance_type,
        "hardware": hardware_of(instance.instance_type),
        "imageId": instance.image_id,
        "subnetId": instance.subnet_id,
        "address": instance.private_ip,
        "ipv6Address": next(iter(instance.nics[0].ipv6_addresses), None),
        "isSpot": instance.lifecycle == "spot",
        "managedFor": managed_for(instance),
        "publicIp": instance.public_ip,
        "dnsName": instance.private_dns_name,
        "groupIds": groups_or_default(ec2, [group.id for group in instance.nics[0].group_set], instance.vpc_id),
        "roleArn": roles[0].arn if roles else None,
        "metadataHops": metadata.http_put_response_hop_limit if metadata.http_endpoint == "enabled" else 0,
        "userData": str(instance.user_data or ""),
        "tags": {tag["key"]: tag["value"] for tag in instance.get_tags()},
    }


def version_of(version):
    data = version.data
    interface = (data.get("NetworkInterfaces") or [{}])[0]
    profile = data.get("IamInstanceProfile") or {}
    disks = [disk.get("Ebs", {}) for disk in data.get("BlockDeviceMappings") or []]
    return {
        "number": version.number,
        "imageId": data.get("ImageId"),
        "instanceType": data.get("InstanceType"),
        "userData": str(data.get("UserData") or ""),
        "groupIds": data.get("SecurityGroupIds") or interface.get("Groups") or [],
        "subnetId": interface.get("SubnetId"),
        "publicIp": interface.get("AssociatePublicIpAddress"),
        "profile": profile.get("Arn") or profile.get("Name"),
        "keyPair": data.get("KeyName"),
        "kmsKeys": [disk["KmsKeyId"] for disk in disks if disk.get("KmsKeyId")],
        "diskSizes": {d.get("DeviceName"): d.get("Ebs", {}).get("VolumeSize") for d in data.get("BlockDeviceMappings") or []},
        "isSpot": data.get("InstanceMarketOptions", {}).get("MarketType") == "spot",
        "tags": convert_tag_spec(data.get("TagSpecifications", [])),
    }


def template_of(template):
    versions = [version_of(version) for version in template.versions]
    return {"name": template.name, "defaultVersion": template.default_version_number, "versions": versions}


def instance_type_of(group, version, override):
    wanted = override.get("InstanceRequirements") or version.data.get("InstanceRequirements")
    if override.get("InstanceType") or not wanted:
        return override.get("InstanceType") or version.instance_type
    image = group.ec2_backend.amis.get(version.data.get("ImageId"))
    return type_meeting(wanted, getattr(image, "architecture", None) or "x86_64")


def scaling_group_of(group):
    policy = group.mixed_instances_policy or {}
    template = group.ec2_launch_template
    version = template and template.get_version(group.launch_template_version)
    overrides = policy.get("LaunchTemplate", {}).get("Overrides") or [{}]
    instance_type = version and instance_type_of(group, version, overrides[0])
    return {
        "size": {"minSize": group.min_size, "maxSize": group.max_size, "desiredSize": group.desired_capacity},
        "capacity": capacity_of(group),
        "subnetIds": (group.vpc_zone_identifier or "").split(","),
        "template": version and version_of(version),
        "instanceType": instance_type,
        "hardware": hardware_of(instance_type),
        "weight": overrides[0].get("WeightedCapacity"),
        "spot": policy.get("InstancesDistribution", {}).get("OnDemandPercentageAboveBaseCapacity") == 0,
        "launches": "Launch" not in group._suspended_processes,
        "instanceIds": [member.instance.id for member in group.instance_states],
        "failure": group.activities[0]["StatusMessage"] if group.activities else None,
    }


def mount_target_of(ec2, target):
    return {
        "fileSystemId": target.file_system_id,
        "subnetId": target.subnet_id,
        "address": target.ip_address,
        "groupIds": groups_or_default(ec2, target.security_groups, target.vpc_id),
    }


def region_of(region):
    ec2 = ec2_in(region)
    subnets = [subnet for zone in ec2.subnets.values() for subnet in zone.values()]
    instances = [i for reservation in ec2.reservations.values() for i in reservation.instances if i.state == "running"]
    keys = kms_backends[ACCOUNT][region].keys.values()
    return {
        "subnets": {subnet.id: subnet_of(ec2, subnet) for subnet in subnets},
        "securityGroups": {g.id: security_group_of(g) for groups in ec2.groups.values() for g in groups.values()},
        "endpoints": [endpoint_of(ec2, e) for e in ec2.vpc_end_points.values() if e.state == "available"],
        "instances": {instance.id: instance_of(ec2, instance) for instance in instances},
        "templates": {template.id: template_of(template) for template in ec2.launch_templates.values()},
        "scalingGroups": {name: scaling_group_of(g) for name, g in scaling_in(region).autoscaling_groups.items()},
        "images": {image.id: getattr(image, "traits", None) for image in ec2.amis.values()},
        "keyPairs": list(ec2.key_pairs),
        "keys": [{"arn": k.arn, "aliases": list(k.aliases), "state": k.key_state, "policy": k.policy} for k in keys],
        "mountTargets": [mount_target_of(ec2, t) for t in efs_backends[ACCOUNT][region].mount_targets_by_id.values()],
    }


def document_of(policy):
    default = next((v for v in policy.versions if v.is_default), policy.versions[-1])
    return {"name": policy.name, "text": default.document}


def principal_of(iam, holder):
    groups = [group for group in iam.groups.values() if holder in group.users]
    boundary_arn = getattr(holder, "permissions_boundary_arn", None)
    boundary = iam.managed_policies.get(boundary_arn)
    return {
        "arn": holder.arn,
        "id": holder.id,
        "trust": getattr(holder, "assume_role_policy_document", None),
        "policies": [{"name": name, "text": text} for h in (holder, *groups) for name, text in h.policies.items()]
        + [document_of(policy) for h in (holder, *groups) for policy in h.managed_policies.values()],
        "boundary": boundary and document_of(boundary),
        "accessKeys": {k.access_key_id: k.secret_access_key for k in getattr(holder, "access_keys", []) if k.status == "Active"},
    }


def take():
    iams = {iam_in(region).partition: iam_in(region) for region in regions}.values()
    return {
        "regions": {region: region_of(region) for region in regions},
        "principals": [principal_of(iam, p) for iam in iams for p in (*iam.roles.values(), *iam.users.values())],
        "instanceProfiles": [profile.arn for iam in iams for profile in iam.instance_profiles.values()],
        "profileRoles": {p.arn: p.roles[0].arn for iam in iams for p in iam.instance_profiles.values() if p.roles},
        "audiences": {arn: p.client_id_list for iam in iams for arn, p in iam.open_id_providers.items()},
    }


def tags_of(region, id):
    """Of an Auto Scaling group by its name, of a load balancer's part or an instance profile by its ARN, or of anything in EC2 or EFS by its id."""
    if ":instance-profile/" in id:
        profile = iam_in(region).instance_profiles.get(id.split("/")[-1])
        return {tag["Key"]: tag["Value"] for tag in profile.tags} if profile else {}
    if ":elasticloadbalancing:" in id:
        return elbv2_backends[ACCOUNT][region].tagging_service.get_tag_dict_for_resource(id)
    group = scaling_in(region).autoscaling_groups.get(id)
    if group:
        return {tag["Key"]: tag["Value"] for tag in group.tags}
    if id.startswith("fs"):
        return {tag["Key"]: tag["Value"] for tag in efs_backends[ACCOUNT][region].list_tags_for_resource(id)}
    return dict(ec2_in(region).tags.get(id, {}))


def secret_arn(region, id):
    """IAM judges a secret by its whole ARN, which ends in random characters."""
    secrets = secretsmanager_backends[ACCOUNT][region].secrets
    return secrets[id].arn if id in secrets else None


OPERATIONS = {"snapshot": take, "tags_of": tags_of, "secret_arn": secret_arn}
