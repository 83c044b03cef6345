// Small charts that take the values which Hawser gives upstream's, and run the images for which the sandbox has stand-ins.
// JSON is YAML, so each template is objects with Helm's actions in their texts. A text that starts with `@` is unquoted.

export const template = (...objects: object[]) =>
  objects
    .map((object) => `---\n${JSON.stringify(object)}\n`.replace(/"@((?:[^"\\]|\\.)*)"/g, "$1").replaceAll('\\"', '"'))
    .join("");

const NAMESPACE = "{{ .Release.Namespace }}";

export function crd(plural: string, group: string, kind: string, scope = "Namespaced", more = {}) {
  const version = {
    ...{ name: "v1", served: true, storage: true, subresources: { status: {} } },
    schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
    ...more,
  };
  return {
    ...{
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: `${plural}.${group}` },
    },
    spec: { group, scope, names: { plural, kind }, versions: [version] },
  };
}

const READY = {
  additionalPrinterColumns: [{ name: "Ready", type: "string", jsonPath: ".status.conditions[0].status" }],
};

export function workload(name: string, container: object, pod: object = {}) {
  const labels = { app: name };
  return {
    ...{ apiVersion: "apps/v1", kind: "Deployment", metadata: { name } },
    spec: {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: [{ name: "main", ...container }], ...pod } },
    },
  };
}

const account = (name: string) => ({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name } });

const rights = (name: string) => ({
  ...{ apiVersion: "rbac.authorization.k8s.io/v1", kind: "ClusterRoleBinding", metadata: { name } },
  roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "cluster-admin" },
  subjects: [{ kind: "ServiceAccount", name, namespace: NAMESPACE }],
});

const service = (name: string, targetPort: number) => ({
  ...{ apiVersion: "v1", kind: "Service", metadata: { name } },
  spec: { selector: { app: name }, ports: [{ port: 443, targetPort }] },
});

function webhook(kind: string, name: string, [group, resource]: string[], path: string, metadata = {}, more = {}) {
  const hook = {
    ...{ name: `${resource}.${name}.example.com`, admissionReviewVersions: ["v1"], sideEffects: "None" },
    rules: [{ apiGroups: [group], apiVersions: ["v1"], operations: ["CREATE", "UPDATE"], resources: [resource] }],
    clientConfig: { service: { name, namespace: NAMESPACE, path }, ...more },
  };
  return {
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: `${kind}WebhookConfiguration`,
    metadata: { name, ...metadata },
    webhooks: [hook],
  };
}

const mounting = (secretName: string) => ({ volumes: [{ name: "tls", secret: { secretName } }] });
const AS_GIVEN = { serviceAccountName: "{{ .Values.serviceAccount.name }}" };
const IMAGE = "{{ .Values.image.repository }}:{{ .Chart.Version }}";

export const ON_LINUX = { nodeSelector: { "kubernetes.io/os": "linux" } };
const SELECTING = { nodeSelector: "@{{ toJson .Values.nodeSelector }}" };
const SELECTING_GLOBALLY = { nodeSelector: "@{{ toJson (.Values.global | default dict).nodeSelector }}" };
const EXTRA_ENV = "@{{ toJson (.Values.extraEnv | default list) }}";

const LB = "aws-load-balancer-controller";
const CA = { caBundle: "{{ $ca.Cert | b64enc }}" };

/** Like upstream's, it makes a new authority at each rendering, and its webhook covers every new Service. */
const loadBalancer = {
  "values.yaml": `image: { repository: public.ecr.aws/eks/${LB} }`,
  "crds/bindings.yaml": template(crd("targetgroupbindings", "elbv2.k8s.aws", "TargetGroupBinding")),
  "templates/all.yaml": `{{ $ca := genCAWithKey "ca" 9 (genPrivateKey "ecdsa") }}
{{ $tls := genSignedCertWithKey "hook" nil (list (printf "${LB}.%s.svc" .Release.Namespace)) 9 $ca (genPrivateKey "ecdsa") }}
${template(
  rights(LB),
  {
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: LB },
    data: { "tls.crt": "{{ $tls.Cert | b64enc }}", "tls.key": "{{ $tls.Key | b64enc }}" },
  },
  service(LB, 9443),
  {
    apiVersion: "networking.k8s.io/v1",
    kind: "IngressClass",
    metadata: { name: "alb" },
    spec: { controller: "ingress.k8s.aws/alb" },
  },
  workload(
    LB,
    {
      image: IMAGE,
      args: [
        ...[
          "--cluster-name={{ .Values.clusterName }}",
          "--aws-region={{ .Values.region }}",
          "--aws-vpc-id={{ .Values.vpcId }}",
        ],
        "--default-target-type={{ .Values.defaultTargetType }}",
      ],
      env: '@[{{ range $name, $value := .Values.env }}{{ toJson (dict "name" $name "value" $value) }}, {{ end }}]',
    },
    { ...AS_GIVEN, ...SELECTING, ...mounting(LB) },
  ),
  webhook("Mutating", LB, ["", "services"], "/mutate-v1-service", {}, CA),
  webhook("Validating", LB, ["networking.k8s.io", "ingresses"], "/validate", {}, CA),
).replace('"CREATE","UPDATE"', '"CREATE"')}`,
};

const DNS_ARGUMENTS =
  `[--source=ingress, --source=service, --events, "--provider={{ .Values.provider.name }}", "--policy={{ .Values.policy }}",
  "--txt-owner-id={{ .Values.txtOwnerId }}", "--txt-prefix={{ .Values.txtPrefix }}", {{ range .Values.domainFilters }}"--domain-filter={{ . }}", {{ end }}
  {{ range $key, $value := .Values.extraArgs }}"--{{ $key }}={{ $value }}", {{ end }}]`.replaceAll("\n", "");

const externalDns = {
  "values.yaml": "image: { repository: registry.k8s.io/external-dns/external-dns }",
  "templates/all.yaml": template(
    rights("external-dns"),
    workload(
      "external-dns",
      { image: IMAGE, args: `@${DNS_ARGUMENTS}`, env: "@{{ toJson .Values.env }}" },
      { ...AS_GIVEN, ...SELECTING },
    ),
  ),
};

const HOOK = "cert-manager-webhook";
const helper = (name: string, args: string[]) => [
  ...[account(name), rights(name)],
  workload(name, { image: `quay.io/jetstack/${name}:v1`, args }, { serviceAccountName: name, ...ON_LINUX }),
];

const certManager = {
  "values.yaml": "image: { repository: quay.io/jetstack/cert-manager-controller }",
  "templates/crds.yaml": `{{ if .Values.crds.enabled }}\n${template(
    crd("clusterissuers", "cert-manager.io", "ClusterIssuer", "Cluster", READY),
    crd("certificates", "cert-manager.io", "Certificate", "Namespaced", READY),
  )}{{ end }}`,
  "templates/all.yaml": template(
    rights("cert-manager"),
    workload("cert-manager", { image: IMAGE, args: ["--v=2"], env: EXTRA_ENV }, { ...AS_GIVEN, ...ON_LINUX }),
    ...helper("cert-manager-cainjector", ["--v=2"]),
    ...helper(HOOK, [
      `--dynamic-serving-ca-secret-name=${HOOK}-ca`,
      `--dynamic-serving-dns-names=${HOOK}.${NAMESPACE}.svc`,
    ]),
    service(HOOK, 10250),
    webhook("Validating", HOOK, ["cert-manager.io", "clusterissuers"], "/validate", {
      annotations: { "cert-manager.io/inject-ca-from-secret": `${NAMESPACE}/${HOOK}-ca` },
    }),
  ),
};

const SECRETS_HOOK = "external-secrets-webhook";
const SECRETS_POD = { ...AS_GIVEN, ...SELECTING_GLOBALLY };
const CERTIFIER = [
  `--service-name=${SECRETS_HOOK}`,
  `--service-namespace=${NAMESPACE}`,
  `--secret-name=${SECRETS_HOOK}`,
];

const externalSecrets = {
  "values.yaml": "image: { repository: ghcr.io/external-secrets/external-secrets }",
  "templates/all.yaml": template(
    crd("clustersecretstores", "external-secrets.io", "ClusterSecretStore", "Cluster", READY),
    crd("externalsecrets", "external-secrets.io", "ExternalSecret", "Namespaced", READY),
    rights("external-secrets"),
    { apiVersion: "v1", kind: "Secret", metadata: { name: SECRETS_HOOK } },
    workload("external-secrets", { image: IMAGE, args: ["--concurrent=1"], env: EXTRA_ENV }, SECRETS_POD),
    workload("external-secrets-cert-controller", { image: IMAGE, args: ["certcontroller", ...CERTIFIER] }, SECRETS_POD),
    workload(SECRETS_HOOK, { image: IMAGE, args: ["webhook"] }, { ...SELECTING_GLOBALLY, ...mounting(SECRETS_HOOK) }),
    service(SECRETS_HOOK, 10250),
    webhook("Validating", SECRETS_HOOK, ["external-secrets.io", "externalsecrets"], "/validate", {
      labels: { "external-secrets.io/component": "webhook" },
    }),
  ),
};

const metricsServer = {
  "values.yaml": "image: { repository: registry.k8s.io/metrics-server/metrics-server }",
  "templates/all.yaml": template(
    service("metrics-server", 10250),
    workload("metrics-server", { image: IMAGE, args: ["--cert-dir=/tmp"] }, SELECTING),
    {
      ...{ apiVersion: "apiregistration.k8s.io/v1", kind: "APIService", metadata: { name: "v1beta1.metrics.k8s.io" } },
      spec: {
        ...{
          group: "metrics.k8s.io",
          version: "v1beta1",
          groupPriorityMinimum: 100,
          versionPriority: 100,
          insecureSkipTLSVerify: true,
        },
        service: { name: "metrics-server", namespace: NAMESPACE },
      },
    },
  ),
};

/** Each with the version that Hawser asks for on Kubernetes 1.36. */
export const CONTROLLER_CHARTS = [
  { name: LB, version: "3.5.0", files: loadBalancer },
  { name: "external-dns", version: "1.21.1", files: externalDns },
  { name: "cert-manager", version: "v1.21.1", files: certManager },
  { name: "external-secrets", version: "2.9.0", files: externalSecrets },
  { name: "metrics-server", version: "3.13.1", files: metricsServer },
];
