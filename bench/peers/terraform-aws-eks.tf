# A cluster as terraform-aws-eks is commonly used. The benchmark only plans it, to have a plan that others wrote.
provider "aws" {
  region = "us-west-2"
}

module "vpc" {
  source  = "terraform-aws-modules/vpc/aws"
  version = "6.6.0"

  name                = "bench"
  cidr                = "10.0.0.0/16"
  azs                 = ["us-west-2a", "us-west-2b", "us-west-2c"]
  private_subnets     = ["10.0.0.0/20", "10.0.16.0/20", "10.0.32.0/20"]
  public_subnets      = ["10.0.48.0/24", "10.0.49.0/24", "10.0.50.0/24"]
  enable_nat_gateway  = true
  single_nat_gateway  = true
  private_subnet_tags = { "kubernetes.io/role/internal-elb" = 1 }
  public_subnet_tags  = { "kubernetes.io/role/elb" = 1 }
}

module "eks" {
  source  = "terraform-aws-modules/eks/aws"
  version = "21.19.0"

  name                                     = "bench"
  kubernetes_version                       = "1.35"
  endpoint_public_access                   = true
  enable_cluster_creator_admin_permissions = true
  vpc_id                                   = module.vpc.vpc_id
  subnet_ids                               = module.vpc.private_subnets

  addons = {
    coredns                = {}
    eks-pod-identity-agent = { before_compute = true }
    kube-proxy             = {}
    vpc-cni                = { before_compute = true }
  }

  eks_managed_node_groups = {
    system = { instance_types = ["m6i.large"], min_size = 2, desired_size = 2, max_size = 4 }
    spot   = { instance_types = ["m6i.large", "m5.large"], capacity_type = "SPOT", max_size = 10 }
  }
}
