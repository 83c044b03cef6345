# A root that is tied to a backend and an account, and whose cluster has a role with no policy.
terraform {
  backend "s3" {
    bucket = "state"
  }
}

provider "aws" {
  region  = "us-east-1"
  profile = "production"
}

variable "name" {}

resource "aws_vpc" "main" {
  cidr_block           = "10.8.0.0/16"
  enable_dns_hostnames = true
}

resource "aws_subnet" "main" {
  count             = 2
  vpc_id            = aws_vpc.main.id
  availability_zone = ["us-east-1a", "us-east-1b"][count.index]
  cidr_block        = "10.8.${count.index}.0/24"
}

module "role" {
  source  = "modules.test/team/role/aws"
  version = "~> 1.0"
}

resource "aws_eks_cluster" "main" {
  name     = var.name
  role_arn = module.role.arn
  vpc_config {
    subnet_ids = aws_subnet.main[*].id
  }
}

data "tls_certificate" "issuer" {
  url = aws_eks_cluster.main.identity[0].oidc[0].issuer
}

resource "aws_iam_openid_connect_provider" "main" {
  url             = data.tls_certificate.issuer.url
  client_id_list  = ["sts.amazonaws.com"]
  thumbprint_list = [data.tls_certificate.issuer.certificates[0].sha1_fingerprint]
}

data "aws_ecrpublic_authorization_token" "charts" {}

resource "aws_placement_group" "close" {
  name     = "close"
  strategy = "cluster"
}

data "aws_ssm_parameter" "image" {
  name = "/aws/service/eks/optimized-ami/1.35/amazon-linux-2023/arm64/standard/recommended/image_id"
}

resource "aws_launch_template" "any" {
  image_id = data.aws_ssm_parameter.image.value
}

# The provider waits for its instance, so the apply ends only if a type was found for it.
resource "aws_autoscaling_group" "by_attributes" {
  min_size                  = 1
  max_size                  = 1
  placement_group           = aws_placement_group.close.name
  vpc_zone_identifier       = [aws_subnet.main[0].id]
  wait_for_capacity_timeout = "1m"
  mixed_instances_policy {
    launch_template {
      launch_template_specification {
        launch_template_id = aws_launch_template.any.id
      }
      override {
        instance_requirements {
          vcpu_count {
            min = 2
          }
          memory_mib {
            min = 4096
          }
        }
      }
    }
  }
}
