locals {
  # By each controller's name, which is also that of its chart and its ServiceAccount.
  namespaces = {
    aws-load-balancer-controller = "kube-system"
    cert-manager                 = "cert-manager"
    external-dns                 = "external-dns"
    external-secrets             = "external-secrets"
  }

  values = {
    cert-manager     = { crds = { enabled = true } }
    external-secrets = {}
    external-dns = {
      provider      = { name = "aws" }
      policy        = "sync"
      txtOwnerId    = local.name
      txtPrefix     = "owner-"
      domainFilters = [local.zone]
      env           = [{ name = "AWS_DEFAULT_REGION", value = local.region }]
    }
  }

  get_token = ["eks", "get-token", "--cluster-name", module.eks.cluster_name, "--region", local.region]
}

provider "kubernetes" {
  host                   = module.eks.cluster_endpoint
  cluster_ca_certificate = base64decode(module.eks.cluster_certificate_authority_data)

  exec {
    api_version = "client.authentication.k8s.io/v1beta1"
    command     = "aws"
    args        = local.get_token
  }
}

provider "helm" {
  kubernetes = {
    host                   = module.eks.cluster_endpoint
    cluster_ca_certificate = base64decode(module.eks.cluster_certificate_authority_data)
    exec                   = { api_version = "client.authentication.k8s.io/v1beta1", command = "aws", args = local.get_token }
  }
}

# Upstream's charts can make their own ServiceAccounts. The benchmark's small ones cannot.
resource "kubernetes_namespace_v1" "controller" {
  for_each = toset(keys(local.values))

  metadata {
    name = each.key
  }

  depends_on = [module.eks]
}

resource "kubernetes_service_account_v1" "controller" {
  for_each = local.namespaces

  metadata {
    name      = each.key
    namespace = each.value
  }

  depends_on = [kubernetes_namespace_v1.controller, module.identity]
}

resource "helm_release" "load_balancer" {
  name      = "aws-load-balancer-controller"
  namespace = "kube-system"
  chart     = "./aws-load-balancer-controller.tgz"
  values = [yamlencode({
    clusterName       = module.eks.cluster_name
    region            = local.region
    vpcId             = module.vpc.vpc_id
    defaultTargetType = "ip"
    serviceAccount    = { name = "aws-load-balancer-controller" }
  })]

  depends_on = [kubernetes_service_account_v1.controller]
}

resource "helm_release" "controller" {
  for_each = toset(keys(local.values))

  name      = each.key
  namespace = each.key
  chart     = "./${each.key}.tgz"
  values    = [yamlencode(merge(local.values[each.key], { serviceAccount = { name = each.key } }))]

  # Until it runs, its webhook refuses every new Service.
  depends_on = [helm_release.load_balancer]
}

# A chart, since `kubernetes_manifest` cannot be planned before its cluster and its CRD exist.
resource "helm_release" "issuer_and_store" {
  name      = "issuer-and-store"
  namespace = "kube-system"
  chart     = "./issuer-and-store"
  values    = [yamlencode({ region = local.region, zone = local.zone })]

  depends_on = [helm_release.controller]
}

resource "helm_release" "web" {
  name             = "web"
  namespace        = "shop"
  create_namespace = true
  chart            = "./web"
  values           = [yamlencode({ host = local.zone, secret = "shop/web" })]

  depends_on = [helm_release.issuer_and_store]
}
