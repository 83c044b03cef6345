const CLUSTER = "/clusters/:clusterName";
const GROUP = `${CLUSTER}/node-groups/:nodegroupName`;
const ADDON = `${CLUSTER}/addons/:addonName`;
const ENTRY = `${CLUSTER}/access-entries/:principalArn`;
const ASSOCIATION = `${CLUSTER}/pod-identity-associations/:associationId`;

/** The calls of the EKS API that the sandbox models. */
export const EKS_ROUTES = {
  DescribeClusterVersions: "GET /cluster-versions",
  CreateCluster: "POST /clusters",
  ListClusters: "GET /clusters",
  DescribeCluster: `GET ${CLUSTER}`,
  DeleteCluster: `DELETE ${CLUSTER}`,
  UpdateClusterConfig: `POST ${CLUSTER}/update-config`,
  UpdateClusterVersion: `POST ${CLUSTER}/updates`,
  AssociateEncryptionConfig: `POST ${CLUSTER}/encryption-config/associate`,
  ListUpdates: `GET ${CLUSTER}/updates`,
  DescribeUpdate: `GET ${CLUSTER}/updates/:updateId`,
  ListFargateProfiles: `GET ${CLUSTER}/fargate-profiles`,
  CreateNodegroup: `POST ${CLUSTER}/node-groups`,
  ListNodegroups: `GET ${CLUSTER}/node-groups`,
  DescribeNodegroup: `GET ${GROUP}`,
  DeleteNodegroup: `DELETE ${GROUP}`,
  UpdateNodegroupConfig: `POST ${GROUP}/update-config`,
  UpdateNodegroupVersion: `POST ${GROUP}/update-version`,
  DescribeAddonVersions: "GET /addons/supported-versions",
  CreateAddon: `POST ${CLUSTER}/addons`,
  ListAddons: `GET ${CLUSTER}/addons`,
  DescribeAddon: `GET ${ADDON}`,
  DeleteAddon: `DELETE ${ADDON}`,
  UpdateAddon: `POST ${ADDON}/update`,
  CreateAccessEntry: `POST ${CLUSTER}/access-entries`,
  ListAccessEntries: `GET ${CLUSTER}/access-entries`,
  DescribeAccessEntry: `GET ${ENTRY}`,
  UpdateAccessEntry: `POST ${ENTRY}`,
  DeleteAccessEntry: `DELETE ${ENTRY}`,
  AssociateAccessPolicy: `POST ${ENTRY}/access-policies`,
  ListAssociatedAccessPolicies: `GET ${ENTRY}/access-policies`,
  DisassociateAccessPolicy: `DELETE ${ENTRY}/access-policies/:policyArn`,
  CreatePodIdentityAssociation: `POST ${CLUSTER}/pod-identity-associations`,
  ListPodIdentityAssociations: `GET ${CLUSTER}/pod-identity-associations`,
  DescribePodIdentityAssociation: `GET ${ASSOCIATION}`,
  UpdatePodIdentityAssociation: `POST ${ASSOCIATION}`,
  DeletePodIdentityAssociation: `DELETE ${ASSOCIATION}`,
  ListTagsForResource: "GET /tags/:resourceArn",
  TagResource: "POST /tags/:resourceArn",
  UntagResource: "DELETE /tags/:resourceArn",
} as const;
