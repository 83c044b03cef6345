import { allPages } from "../../clients/aws/pages.ts";
import { type FileSystem, type MountTarget, mapFact, Unknown, unknown } from "../../facts/index.ts";
import { type Calls, unread } from "./calls.ts";

export async function readFileSystem(calls: Calls, id: string): Promise<FileSystem> {
  const efs = await calls.aws.efs();
  const targets = await calls.lookUp("elasticfilesystem:DescribeMountTargets", () =>
    allPages(
      (Marker) => efs.describeMountTargets({ FileSystemId: id, Marker }),
      (page) => page.MountTargets,
    ),
  );
  if (targets === null) return { id, missing: true, mountTargets: unread(unknown(`${id} does not exist.`)) };
  if (targets instanceof Unknown) return { id, mountTargets: unread(targets) };
  const usable = targets.filter(
    ({ MountTargetId, LifeCycleState = "" }) => MountTargetId && !LifeCycleState.startsWith("delet"),
  );
  const items = await Promise.all(
    usable.map(async ({ MountTargetId, SubnetId, AvailabilityZoneName }): Promise<MountTarget> => {
      const groups = await calls.ask("elasticfilesystem:DescribeMountTargetSecurityGroups", () =>
        efs.describeMountTargetSecurityGroups({ MountTargetId }),
      );
      const securityGroups = mapFact(groups, ({ SecurityGroups }) => SecurityGroups);
      return { subnet: SubnetId, zone: AvailabilityZoneName, securityGroups };
    }),
  );
  return { id, mountTargets: { items, complete: true } };
}
