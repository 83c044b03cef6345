"""What AWS itself puts into an account: public images and policies, and the parts of clusters and managed groups."""

import json
from datetime import datetime

from moto.core.base_backend import BackendDict
from moto.ec2.exceptions import EC2ClientError
from moto.ec2.models.amis import Ami
from moto.ec2.models.instance_types import INSTANCE_TYPES
from moto.iam.models import AWSManagedPolicy
from moto.logs.models import logs_backends

import scaling
from backends import ACCOUNT, ec2_in, iam_in, regions, scaling_in
from placement_groups import groups_by_region
from snapshot import hardware_of

EKS_IMAGE_OWNER = "602401143452"


def trust(principal, actions="sts:AssumeRole"):
    statement = {"Effect": "Allow", "Principal": principal, "Action": actions}
    return json.dumps({"Version": "2012-10-17", "Statement": [statement]})


def add_role(iam, name, trust_policy, policies=(), path="/"):
    role = iam.create_role(name, trust_policy, path, None, "", [], "3600")
    for policy in policies:
        iam.attach_role_policy(f"arn:{iam.partition}:iam::aws:policy/{policy}", name)
    return role


def add_image(ec2, id, name, traits, owner=EKS_IMAGE_OWNER):
    is_windows = traits["family"] == "windows"
    image = ec2.amis[id] = Ami(
        ec2,
        id,
        name=name,
        owner_id=owner,
        owner_alias="amazon" if owner == EKS_IMAGE_OWNER else None,
        public=owner == EKS_IMAGE_OWNER,
        architecture=traits["arch"],
        virtualization_type="hvm",
        root_device_type="ebs",
        root_device_name="/dev/sda1" if is_windows else "/dev/xvda",
        platform="windows" if is_windows else None,
        region_name=ec2.describe_availability_zones()[0].name,
    )
    image.traits = traits


def open_partition(iam, operator):
    for policy in iam.aws_managed_policies:
        version = policy.versions[0]
        version.document = version.document.replace("arn:aws:", f"arn:{iam.partition}:")
    # Newer than moto's catalogue. The older policy that it narrows stands in for its text.
    older = iam.managed_policies[f"arn:{iam.partition}:iam::aws:policy/service-role/AmazonEBSCSIDriverPolicy"]
    now = datetime.now().isoformat()
    data = {"Path": "/", "DefaultVersionId": "v1", "CreateDate": now, "UpdateDate": now}
    data["Document"] = json.loads(older.versions[0].document)
    newer = AWSManagedPolicy.from_data("AmazonEBSCSIDriverPolicyV2", ACCOUNT, iam.region_name, data)
    iam.aws_managed_policies.append(newer)
    iam.managed_policies[newer.arn] = newer
    add_role(iam, operator, trust({"AWS": f"arn:{iam.partition}:iam::{ACCOUNT}:root"}), ["AdministratorAccess"])


def add_images(region, images):
    for image in images:
        add_image(ec2_in(region), **image)


def open_region(region, operator, images):
    iam = iam_in(region)
    if not any(iam_in(other) is iam for other in regions):
        open_partition(iam, operator)
    add_images(region, images)
    if region not in regions:
        regions.append(region)


def empty_region(region):
    """moto makes a region's backend anew when it is next asked for. What is global stays."""
    for service in BackendDict._instances:
        service[ACCOUNT].pop(region, None)
    groups_by_region.pop(region, None)


def create_cluster_network(region, name, vpc_id, subnet_ids, group_ids, suffix):
    ec2 = ec2_in(region)
    group_name = f"eks-cluster-sg-{name}-{suffix}"
    tags = {"Name": group_name, f"kubernetes.io/cluster/{name}": "owned", "aws:eks:cluster-name": name}
    group = ec2.create_security_group(group_name, "EKS created security group", vpc_id, tags)
    ec2.authorize_security_group_ingress(group.id, "-1", None, None, [], source_groups=[{"GroupId": group.id}])
    interfaces = place_control_plane(region, name, subnet_ids, [group.id, *group_ids], [])
    return {"groupId": group.id, "interfaceIds": interfaces}


def place_control_plane(region, name, subnet_ids, group_ids, former):
    ec2 = ec2_in(region)
    for interface_id in former:
        ec2.enis.pop(interface_id, None)
    description = f"Amazon EKS {name}"
    interfaces = [ec2.create_network_interface(s, None, group_ids=group_ids, description=description) for s in subnet_ids[:2]]
    for interface in interfaces:
        interface.status = "in-use"
        interface.requester_managed = True
    return [interface.id for interface in interfaces]


def delete_cluster_network(region, group_id, interface_ids):
    place_control_plane(region, "", [], [], interface_ids)
    try:
        ec2_in(region).delete_security_group(group_id=group_id)
    except EC2ClientError:
        pass  # EKS too leaves its group behind while something else uses it.


def put_group_template(region, name, role, source, overrides):
    """Makes a version of the template that a managed group really launches from: the user's, with EKS's additions."""
    ec2, iam = ec2_in(region), iam_in(region)
    if name not in iam.instance_profiles:
        iam.create_instance_profile(name, "/", [role], [])
    data = ec2.get_launch_template(source["id"]).get_version(source["version"]).data if source else {}
    data = {**data, **overrides, "IamInstanceProfile": {"Name": name}}
    if name not in ec2.launch_template_name_to_ids:
        return ec2.create_launch_template(name, "", data, {}).id
    template = ec2.get_launch_template_by_name(name)
    template.create_version(data, "")
    for group in scaling_in(region).autoscaling_groups.values():
        if group.ec2_launch_template is template:
            group.launch_template_version = str(template.latest_version_number)
            scaling.template_in(group.mixed_instances_policy)["Version"] = group.launch_template_version
    return template.id


def create_managed_group(region, name, template_id, subnet_ids, instance_types, spot, size, tags):
    policy = {
        "LaunchTemplate": {
            "LaunchTemplateSpecification": {"LaunchTemplateId": template_id, "Version": "1"},
            "Overrides": [{"InstanceType": instance_type} for instance_type in instance_types],
        },
        "InstancesDistribution": {"OnDemandBaseCapacity": 0, "OnDemandPercentageAboveBaseCapacity": 0 if spot else 100},
    }
    scaling_in(region).create_auto_scaling_group(
        name=name,
        availability_zones=[],
        desired_capacity=size["desiredSize"],
        max_size=size["maxSize"],
        min_size=size["minSize"],
        launch_config_name=None,
        launch_template={},
        vpc_zone_identifier=",".join(subnet_ids),
        default_cooldown=None,
        health_check_period=15,
        health_check_type="EC2",
        load_balancers=[],
        target_group_arns=[],
        placement_group=None,
        termination_policies=[],
        tags=[{"Key": key, "Value": value, "PropagateAtLaunch": True} for key, value in tags.items()],
        mixed_instances_policy=policy,
    )


def delete_managed_group(region, name, template_name):
    scaling.delete_group(region, name)
    iam_in(region).instance_profiles.pop(template_name, None)
    if template_name in ec2_in(region).launch_template_name_to_ids:
        ec2_in(region).delete_launch_template(template_name, None)


def ensure_log_group(region, name):
    logs = logs_backends[ACCOUNT][region]
    if name not in logs.groups:
        logs.create_log_group(name, {})


def describe_hardware(instance_types):
    return {name: hardware_of(name) for name in instance_types if name in INSTANCE_TYPES}


OPERATIONS = {
    f.__name__: f
    for f in (
        add_images,
        open_region,
        empty_region,
        create_cluster_network,
        place_control_plane,
        delete_cluster_network,
        put_group_template,
        create_managed_group,
        delete_managed_group,
        ensure_log_group,
        describe_hardware,
    )
}
