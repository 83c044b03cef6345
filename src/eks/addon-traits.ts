export interface AddonTraits {
  /** `before`: nodes or other add-ons need it. `after`: it has a Deployment, so it is degraded until a node is there. */
  readonly order?: "before" | "after";
  /** Its controller runs on nodes that are tainted `CriticalAddonsOnly`. */
  readonly critical?: boolean;
  /** It has a DaemonSet. */
  readonly onEveryNode?: boolean;
  /** `namespace/name` of the ServiceAccount that calls AWS. */
  readonly serviceAccount?: string;
  /** A second ServiceAccount in that namespace, which EKS annotates with the same role. */
  readonly sharesRoleWith?: string;
  /** Hawser's design annotates or associates the ServiceAccount itself, and passes the add-on no role. */
  readonly boundApart?: boolean;
  /** EKS refuses an association for it, and does nothing with a role. */
  readonly takesNoRole?: boolean;
  /** An add-on that must be running when this one is created, though a chart may stand in for it. */
  readonly prerequisite?: string;
  /** Its workload in kube-system that calls AWS or the API's host, and so needs the proxy settings. */
  readonly proxied?: { readonly kind: "DaemonSet" | "Deployment"; readonly name: string };
}

/** The rights of an add-on that calls AWS, and that has no preset by default. */
export interface AddonNeeds {
  /** Goes on from "It needs a role to". */
  readonly to: string;
  /** No way of using the add-on does without it. */
  readonly always?: boolean;
  /** The preset that gives them, once it is told what it may touch. */
  readonly preset?: "external-dns" | "cert-manager";
  /** Policies of AWS's that give them. */
  readonly policies?: readonly string[];
  /** Those policies only let it report, so it gets them unless its role has other rights. */
  readonly byDefault?: boolean;
  /** Where its ServiceAccounts are, if it has several or their names vary. */
  readonly namespace?: string;
}
