// Names that Kubernetes and EKS fix, and that those who write objects share with those who read them.

export const BUILT_IN_NAMESPACES: readonly string[] = ["default", "kube-system", "kube-public", "kube-node-lease"];

export const ROLE_ANNOTATION = "eks.amazonaws.com/role-arn";

export const DEFAULT_CLASS_MARK = "storageclass.kubernetes.io/is-default-class";

/** Kubernetes still honours the older spelling. */
export const DEFAULT_CLASS_MARKS: readonly string[] = [
  DEFAULT_CLASS_MARK,
  "storageclass.beta.kubernetes.io/is-default-class",
];
