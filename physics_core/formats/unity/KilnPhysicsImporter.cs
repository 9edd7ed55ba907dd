// Written by Kiln. When Unity imports X.fbx, this builds the colliders, bodies and joints of the
// X.kiln.json beside it. It needs Unity 2022.3 or later. Keep one copy, in an Editor folder.

using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Runtime.Serialization.Json;
using System.Xml;
using System.Xml.Linq;
using UnityEditor;
using UnityEngine;
#if !UNITY_2023_3_OR_NEWER
using PhysicsMaterial = UnityEngine.PhysicMaterial;
using PhysicsMaterialCombine = UnityEngine.PhysicMaterialCombine;
#endif

public class KilnPhysicsImporter : AssetPostprocessor
{
    Transform root;
    XElement[] shapes;
    PhysicsMaterial[] materials;
    readonly Dictionary<XElement, Mesh> meshes = new Dictionary<XElement, Mesh>();
    readonly HashSet<Transform> taken = new HashSet<Transform>();
    // Of each body: its object in the model, and an unscaled child of that, in the body's axes.
    readonly Dictionary<string, Transform> owners = new Dictionary<string, Transform>();
    readonly Dictionary<string, Transform> frames = new Dictionary<string, Transform>();

    public override uint GetVersion() => 1;

    void OnPreprocessModel()
    {
        // Otherwise a lone object would become the root, and lose its name.
        if (File.Exists(Beside(".kiln.json"))) ((ModelImporter)assetImporter).preserveHierarchy = true;
    }

    void OnPostprocessModel(GameObject model)
    {
        XElement file = Beside(".fbx") == Path.ChangeExtension(assetPath, ".fbx") ? Read(".kiln.json") : null;
        if (file == null) return;
        if (Number(file, "version") > 1)
        {
            context.LogImportError("Its .kiln.json is newer than KilnPhysicsImporter.cs; update that.");
            return;
        }
        root = model.transform;
        shapes = Items(file, "shapes");
        materials = Items(file, "materials").Append(null).Select(MakeMaterial).ToArray();
        ILookup<string, Transform> nodes = root.GetComponentsInChildren<Transform>(true)
            .Where(node => node != root).ToLookup(node => node.name);
        foreach (XElement body in Items(file, "bodies")) AddBody(body, Find(nodes, Text(body, "id")));
        foreach (XElement joint in Items(file, "joints")) AddJoint(joint);
        foreach (XElement trigger in Items(file, "triggers")) AddTrigger(trigger);
    }

    // A game receives each event in a method `void KilnEvent(AnimationEvent e)` on the root.
    void OnPostprocessAnimation(GameObject model, AnimationClip clip)
    {
        string Plain(string name) => string.Concat(name.Where(char.IsLetterOrDigit));  // as in a file's name
        XElement[] takes = Items(Read(".events.json"), "clips");
        XElement take = takes.FirstOrDefault(each => Text(each, "name") == clip.name)
            ?? takes.FirstOrDefault(each => Plain(Text(each, "name")) == Plain(clip.name));
        if (take == null) return;
        AnimationUtility.SetAnimationEvents(clip, Items(take, "events").Select(happened => new AnimationEvent
        {
            functionName = "KilnEvent",
            messageOptions = SendMessageOptions.DontRequireReceiver,
            time = Number(happened, "time"),
            floatParameter = Number(happened, "impulse"),
            stringParameter = string.Join("\n", EventTexts.Select(key => Text(happened, key))),
        }).ToArray());
    }

    static readonly string[] EventTexts = { "kind", "source", "body_a", "body_b", "surface_a", "surface_b" };

    // Bodies

    // An id is an object's name, with " [library]" if it is linked, or else "armature/bone".
    Transform Find(ILookup<string, Transform> nodes, string id)
    {
        IEnumerable<Transform> Named(string name) => nodes[name].Concat(nodes[name.Split(" [")[0]]);
        IEnumerable<Transform> bones = Enumerable.Range(0, id.Length).Where(cut => id[cut] == '/').SelectMany(
            cut => nodes[id.Substring(cut + 1)].Where(bone => Named(id.Substring(0, cut)).Any(bone.IsChildOf)));
        // Where a bone and an object share a name, the object is nearer to the root.
        return nodes[id].OrderBy(Depth).Concat(bones).Concat(Named(id))
            .FirstOrDefault(taken.Add);
    }

    static int Depth(Transform node) => node.parent == null ? 0 : 1 + Depth(node.parent);

    void AddBody(XElement body, Transform owner)
    {
        string id = Text(body, "id"), type = Text(body, "type", "dynamic");
        if (owner == null)
        {
            owner = Child(root, id, body);
            if (type != "fixed") context.LogImportWarning($"Nothing in the model moves with the body \"{id}\".");
        }
        Transform unscaled = Child(owner, "Physics", null);
        Vector3 scale = owner.lossyScale;
        unscaled.localScale = new Vector3(1 / scale.x, 1 / scale.y, 1 / scale.z);
        Transform frame = Child(unscaled, "Colliders", null);
        frame.SetPositionAndRotation(root.TransformPoint(Point(body, "position")), root.rotation * Turn(body, "rotation"));
        owners[id] = owner;
        frames[id] = frame;
        int layer = Layer(Items(body, "layers").Select(name => name.Value).FirstOrDefault() ?? "Default");
        foreach (Collider collider in AddColliders(frame, body))
        {
            collider.gameObject.layer = Mathf.Max(layer, 0);
            if (Items(body, "layers").Length == 0 && Has(body, "layers")) collider.enabled = false;
        }
        // Without a body of its own, a fixed child would become a part of its parent's.
        if (type != "fixed" || owner.parent.GetComponentInParent<Rigidbody>(true) != null) BodyOf(id);
        if (type != "fixed") Describe(BodyOf(id), body, frame, type == "dynamic");
    }

    Rigidbody BodyOf(string id)
    {
        if (!owners[id].TryGetComponent(out Rigidbody rigid))
        {
            rigid = owners[id].gameObject.AddComponent<Rigidbody>();
            rigid.isKinematic = true;
        }
        return rigid;
    }

    static void Describe(Rigidbody rigid, XElement body, Transform frame, bool dynamic)
    {
        rigid.isKinematic = !dynamic;
        rigid.mass = Number(body, "mass", 1);
#if UNITY_2023_3_OR_NEWER
        rigid.linearDamping = Number(body, "linear_damping");
        rigid.angularDamping = Number(body, "angular_damping");
#else
        rigid.drag = Number(body, "linear_damping");
        rigid.angularDrag = Number(body, "angular_damping");
#endif
        float gravity = Number(body, "gravity_scale", 1);
        rigid.useGravity = gravity == 1;
        if (gravity != 0 && gravity != 1)
            rigid.gameObject.AddComponent<ConstantForce>().force = gravity * rigid.mass * Physics.gravity;
        // Unity locks positions in the world's axes, and turns in the object's own.
        Quaternion intoObject = Quaternion.Inverse(rigid.transform.rotation);
        foreach (Vector3 axis in Locked(body, "lock_position"))
            rigid.constraints |= (RigidbodyConstraints)((int)RigidbodyConstraints.FreezePositionX << Nearest(axis));
        foreach (Vector3 axis in Locked(body, "lock_rotation"))
            rigid.constraints |= (RigidbodyConstraints)((int)RigidbodyConstraints.FreezeRotationX << Nearest(intoObject * axis));
        if (!Has(body, "inertia")) return;
        rigid.automaticCenterOfMass = false;
        rigid.centerOfMass = intoObject * (frame.TransformPoint(Point(body, "center_of_mass")) - rigid.transform.position);
        rigid.automaticInertiaTensor = false;
        rigid.inertiaTensor = Principal(Items(body, "inertia").Select(Point).ToArray(), out Quaternion axes);
        rigid.inertiaTensorRotation = intoObject * frame.rotation * axes;
    }

    static IEnumerable<Vector3> Locked(XElement body, string key) =>
        Items(body, key).Zip(KilnAxes, (flag, axis) => (bool)flag ? axis : Vector3.zero).Where(axis => axis != Vector3.zero);

    static int Nearest(Vector3 direction) => Enumerable.Range(0, 3).OrderBy(i => -Mathf.Abs(direction[i])).First();

    // Jacobi's method: it turns the axes, one pair at a time, until the tensor is diagonal in them.
    static Vector3 Principal(Vector3[] rows, out Quaternion axes)
    {
        Quaternion turn = Quaternion.identity;
        Vector3[] units = { Vector3.right, Vector3.up, Vector3.forward };
        float Entry(int i, int j) => Enumerable.Range(0, 3).Sum(
            row => Vector3.Dot(turn * units[i], KilnAxes[row]) * Vector3.Dot(rows[row], turn * units[j]));
        for (int step = 0; step < 24; step++)
        {
            int i = (step + 1) % 3, j = (step + 2) % 3;
            float gap = Entry(i, i) - Entry(j, j);
            float angle = Mathf.Atan2((gap < 0 ? -2 : 2) * Entry(i, j), Mathf.Abs(gap)) / 2;
            turn = (turn * Quaternion.AngleAxis(angle * Mathf.Rad2Deg, units[step % 3])).normalized;
        }
        axes = turn;
        return new Vector3(Entry(0, 0), Entry(1, 1), Entry(2, 2));
    }

    void AddTrigger(XElement trigger)
    {
        Transform carrier = Has(trigger, "body") ? frames[Text(trigger, "body")] : root;
        foreach (Collider collider in AddColliders(Child(carrier, Text(trigger, "id"), trigger), trigger))
        {
            collider.isTrigger = true;
            collider.enabled = Flag(trigger, "enabled", true);
        }
    }

    int Layer(string name)
    {
        int layer = LayerMask.NameToLayer(name);
        if (layer < 0) context.LogImportWarning($"Add the layer \"{name}\" to the project, and import again.");
        return layer;
    }

    // Shapes

    IEnumerable<Collider> AddColliders(Transform parent, XElement owner)
    {
        XElement whole = shapes[(int)Number(owner, "shape")];
        bool compound = Text(whole, "kind") == "compound";
        int accepted = Items(owner, "mask").Select(name => Layer(name.Value))
            .Where(layer => layer >= 0).Aggregate(0, (bits, layer) => bits | 1 << layer);
        foreach (XElement part in compound ? Items(whole, "children") : new[] { owner })
        {
            XElement shape = shapes[(int)Number(part, "shape")];
            Collider collider = AddCollider(Child(parent, Text(shape, "kind"), part.Element("pose")).gameObject, shape);
            collider.sharedMaterial = materials[(int)Number(part, "material", Number(owner, "material", materials.Length - 1))];
            if (Has(owner, "mask")) collider.excludeLayers = ~accepted;
            yield return collider;
        }
    }

    Collider AddCollider(GameObject holder, XElement shape)
    {
        switch (Text(shape, "kind"))
        {
            case "sphere":
                SphereCollider sphere = holder.AddComponent<SphereCollider>();
                sphere.radius = Number(shape, "radius");
                return sphere;
            case "capsule":
                CapsuleCollider capsule = holder.AddComponent<CapsuleCollider>();
                capsule.radius = Number(shape, "radius");
                capsule.height = Number(shape, "height") + 2 * capsule.radius;
                return capsule;
            case "box":
                BoxCollider box = holder.AddComponent<BoxCollider>();
                box.size = Vector3.Max(Point(shape, "size"), -Point(shape, "size"));
                return box;
            default:
                MeshCollider collider = holder.AddComponent<MeshCollider>();
                collider.convex = Text(shape, "kind") == "hull";
                collider.sharedMesh = meshes.ContainsKey(shape) ? meshes[shape] : MakeMesh(shape, collider.convex);
                return collider;
        }
    }

    Mesh MakeMesh(XElement shape, bool hull)
    {
        Vector3[] points = Items(shape, hull ? "points" : "vertices").Select(Point).ToArray();
        // A hull is cooked from its points, so any triangles that use them all will do.
        int[] back = hull
            ? Enumerable.Range(1, points.Length - 2).SelectMany(i => new[] { 0, i, i + 1 }).ToArray()
            : Items(shape, "triangles").SelectMany(triangle => triangle.Elements()).Select(i => (int)i).ToArray();
        IEnumerable<int> front = Enumerable.Reverse(back);  // Unity's axes are a mirror image of Kiln's
        Mesh mesh = meshes[shape] = new Mesh { name = "Collider", indexFormat = UnityEngine.Rendering.IndexFormat.UInt32 };
        mesh.vertices = points;
        mesh.triangles = (!hull && Flag(shape, "two_sided", true) ? front.Concat(back) : front).ToArray();
        context.AddObjectToAsset($"Kiln mesh {meshes.Count}", mesh);
        return mesh;
    }

    PhysicsMaterial MakeMaterial(XElement given, int index)
    {
        PhysicsMaterial material = new PhysicsMaterial(Text(given, "name", "Default"));
        material.dynamicFriction = Number(given, "friction", 0.5f);
        material.staticFriction = Mathf.Max(Number(given, "static_friction"), material.dynamicFriction);
        material.bounciness = Number(given, "restitution");
        material.frictionCombine = Combine(Text(given, "friction_combine"));
        material.bounceCombine = Combine(Text(given, "restitution_combine"));
        context.AddObjectToAsset($"Kiln material {index}", material);
        return material;
    }

    static PhysicsMaterialCombine Combine(string rule) => rule switch
    {
        "minimum" => PhysicsMaterialCombine.Minimum,
        "multiply" => PhysicsMaterialCombine.Multiply,
        "maximum" => PhysicsMaterialCombine.Maximum,
        _ => PhysicsMaterialCombine.Average,
    };

    // Joints. Their X, Y and Z are against Kiln's Z, X and Y: in a mirror, that keeps every angle's
    // sign, and flips every slide's.

    void AddJoint(XElement given)
    {
        string a = Text(given, "body_a"), b = Text(given, "body_b");
        Transform owner = BodyOf(b).transform;
        Joint joint = Text(given, "kind") == "hinge" ? AddHinge(owner.gameObject, given) : AddConfigurable(owner.gameObject, given);
        // Held by the root and not by the world, it goes wherever the prefab is put.
        if (!Has(given, "body_a") && !owners.ContainsKey("")) owners[""] = frames[""] = Child(root, "World", null);
        joint.connectedBody = BodyOf(a);
        XElement frameA = given.Element("frame_a"), frameB = given.Element("frame_b");
        Quaternion axes = Quaternion.Inverse(owner.rotation) * frames[b].rotation * Turn(frameB, "rotation");
        joint.axis = axes * -KilnAxes[2];
        if (joint is ConfigurableJoint configurable) configurable.secondaryAxis = axes * -KilnAxes[0];
        joint.anchor = owner.InverseTransformPoint(frames[b].TransformPoint(Point(frameB, "position")));
        joint.autoConfigureConnectedAnchor = false;
        joint.connectedAnchor = owners[a].InverseTransformPoint(frames[a].TransformPoint(Point(frameA, "position")));
        joint.enableCollision = Flag(given, "collide", false);
        joint.breakForce = Number(given, "break_force", Mathf.Infinity);
        joint.breakTorque = Number(given, "break_torque", Mathf.Infinity);
    }

    static Joint AddHinge(GameObject owner, XElement given)
    {
        HingeJoint hinge = owner.AddComponent<HingeJoint>();
        XElement spring = given.Element("spring"), motor = given.Element("motor");
        hinge.useLimits = Has(given, "limits");
        hinge.limits = new JointLimits { min = Limit(given, 0) * Mathf.Rad2Deg, max = Limit(given, 1) * Mathf.Rad2Deg };
        hinge.useSpring = spring != null;
        hinge.spring = new JointSpring
        {
            spring = Number(spring, "stiffness"),
            damper = Number(spring, "damping"),
            targetPosition = Number(spring, "rest") * Mathf.Rad2Deg,
        };
        hinge.useMotor = motor != null;
        hinge.motor = new JointMotor
        {
            targetVelocity = Number(motor, "speed") * Mathf.Rad2Deg,
            force = Number(motor, "max_force", float.MaxValue),
        };
        return hinge;
    }

    static Joint AddConfigurable(GameObject owner, XElement given)
    {
        ConfigurableJoint joint = owner.AddComponent<ConfigurableJoint>();
        joint.swapBodies = true;  // B is then measured in A's frame, as in Kiln
        bool rope = Text(given, "kind") == "distance";
        XElement[] slides = rope ? new[] { given, given, given } : Ways(given, "slides");
        joint.xMotion = Motion(slides[0]);
        joint.yMotion = Motion(slides[1]);
        joint.zMotion = Motion(slides[2]);
        joint.linearLimit = new SoftJointLimit { limit = slides.Max(slide => Limit(slide, 1)) };
        joint.angularXMotion = joint.angularYMotion = joint.angularZMotion = ConfigurableJointMotion.Free;
        if (rope) return joint;
        joint.xDrive = Drive(slides[0]);
        joint.yDrive = Drive(slides[1]);
        joint.zDrive = Drive(slides[2]);
        joint.targetPosition = -Aim(slides, "rest");
        joint.targetVelocity = -Aim(slides, "speed");

        XElement[] turns = Ways(given, "turns");
        joint.angularXMotion = Motion(turns[0]);
        joint.angularYMotion = Motion(turns[1]);
        joint.angularZMotion = Motion(turns[2]);
        joint.lowAngularXLimit = Angle(turns[0], 0);
        joint.highAngularXLimit = Angle(turns[0], 1);
        joint.angularYLimit = Angle(turns[1], 1);
        joint.angularZLimit = Angle(turns[2], 1);
        joint.angularXDrive = Drive(turns[0]);
        joint.angularYZDrive = Drive(Has(turns[1], "spring") ? turns[1] : turns[2]);
        Vector3 rest = Aim(turns, "rest") * Mathf.Rad2Deg, swing = new Vector3(0, rest.y, rest.z);
        joint.targetRotation = Quaternion.AngleAxis(swing.magnitude, swing) * Quaternion.AngleAxis(rest.x, Vector3.right);
        joint.targetAngularVelocity = Aim(turns, "speed");
        return joint;
    }

    // In the joint's order of axes. Null is locked.
    static XElement[] Ways(XElement joint, string key) =>
        new[] { 2, 0, 1 }.Select(axis => Items(joint, key).ElementAtOrDefault(axis)).ToArray();

    static float Limit(XElement way, int end) => Has(way, "limits") ? (float)Items(way, "limits")[end] : 0;

    static SoftJointLimit Angle(XElement way, int end) => new SoftJointLimit { limit = Limit(way, end) * Mathf.Rad2Deg };

    static ConfigurableJointMotion Motion(XElement way) =>
        way != null && !Has(way, "limits") ? ConfigurableJointMotion.Free
        : Limit(way, 0) == Limit(way, 1) ? ConfigurableJointMotion.Locked : ConfigurableJointMotion.Limited;

    static JointDrive Drive(XElement way) => new JointDrive
    {
        positionSpring = Number(way?.Element("spring"), "stiffness"),
        positionDamper = Number(way?.Element("spring"), "damping"),
        maximumForce = Number(way?.Element("spring"), "max_force", float.MaxValue),
    };

    static Vector3 Aim(XElement[] ways, string key)
    {
        float[] values = ways.Select(way => Number(way?.Element("spring"), key)).ToArray();
        return new Vector3(values[0], values[1], values[2]);
    }

    // Reading. JsonUtility has no nested arrays, so .NET's reader presents the JSON as XML.

    // A take, X@Take.fbx, goes by the files of X.
    string Beside(string ending)
    {
        string stem = Path.ChangeExtension(assetPath, null), model = stem;
        while (!File.Exists(model + ".kiln.json") && Path.GetFileName(model).Contains("@"))
            model = model.Substring(0, model.LastIndexOf('@'));
        return (File.Exists(model + ".kiln.json") ? model : stem) + ending;
    }

    XElement Read(string ending)
    {
        context.DependsOnSourceAsset(Beside(ending));
        if (!File.Exists(Beside(ending))) return null;
        byte[] bytes = System.Text.Encoding.UTF8.GetBytes(File.ReadAllText(Beside(ending)));
        return XElement.Load(JsonReaderWriterFactory.CreateJsonReader(bytes, XmlDictionaryReaderQuotas.Max));
    }

    static bool Has(XElement record, string key) => (record?.Element(key)?.Attribute("type")?.Value ?? "null") != "null";

    static XElement[] Items(XElement record, string key) => record?.Element(key)?.Elements().ToArray() ?? new XElement[0];

    static string Text(XElement record, string key, string otherwise = "") => Has(record, key) ? record.Element(key).Value : otherwise;

    static float Number(XElement record, string key, float otherwise = 0) => Has(record, key) ? (float)record.Element(key) : otherwise;

    static bool Flag(XElement record, string key, bool otherwise) => Has(record, key) ? (bool)record.Element(key) : otherwise;

    // Where Kiln's X, Y and Z point, after the FBX file and Unity's import of it.
    static readonly Vector3[] KilnAxes = { Vector3.left, Vector3.back, Vector3.up };

    static Vector3 Point(XElement list) =>
        list.Elements().Zip(KilnAxes, (value, axis) => (float)value * axis).Aggregate((a, b) => a + b);

    static Vector3 Point(XElement record, string key) => Has(record, key) ? Point(record.Element(key)) : Vector3.zero;

    static Quaternion Turn(XElement record, string key)
    {
        float[] q = Items(record, key).Select(value => (float)value).ToArray();
        return q.Length == 0 ? Quaternion.identity : new Quaternion(q[1], -q[3], q[2], q[0]);
    }

    static Transform Child(Transform parent, string name, XElement pose)
    {
        Transform child = new GameObject(name).transform;
        child.SetParent(parent, false);
        child.localPosition = Point(pose, "position");
        child.localRotation = Turn(pose, "rotation");
        return child;
    }
}
