"""Prints as JSON what usd-core makes of a file. It runs apart, since bpy has its own USD."""

import json
import sys

from pxr import Gf, Sdf, Usd, UsdGeom, UsdPhysics, UsdShade, UsdValidation


def plain(value):
    if isinstance(value, bool | int | float | str | None):
        return value
    if isinstance(value, Sdf.Path):
        return str(value)
    if isinstance(value, Gf.Quatf):
        return [value.real, *value.imaginary]
    if hasattr(value, "displayName"):  # an enum
        return value.name
    if hasattr(value, "__getitem__"):
        return [plain(item) for item in value]
    names = (name for name in dir(value) if name[0] != "_")
    return {n: plain(getattr(value, n)) for n in names if not callable(getattr(value, n))}


def seen(prim, time):
    matrix = UsdGeom.Xformable(prim).ComputeLocalToWorldTransform(time)
    material = UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial()[0]
    return {
        "points": [list(matrix.Transform(point)) for point in prim.GetAttribute("points").Get()],
        "material": material.GetPrim().GetName() if material else None,
    }


stage = Usd.Stage.Open(sys.argv[1])
validators = UsdValidation.ValidationRegistry().GetOrLoadAllValidators()
physics = UsdPhysics.UsdPhysicsLoadStageFromPrimRange(stage, ["/"])
end = stage.GetEndTimeCode() if stage.HasAuthoredTimeCodeRange() else Usd.TimeCode.Default()
prims = list(stage.Traverse())
links = [link for prim in prims for link in prim.GetRelationships()]
found = {
    "validators": [validator.GetMetadata().name for validator in validators],
    "errors": [e.GetMessage() for e in UsdValidation.ValidationContext(validators).Validate(stage)],
    "dangling": [str(t) for r in links for t in r.GetTargets() if not stage.GetObjectAtPath(t)],
    "units": [UsdGeom.GetStageMetersPerUnit(stage), UsdGeom.GetStageUpAxis(stage)],
    "labels": {str(prim.GetPath()): prim.GetDisplayName() for prim in prims},
    "physics": {
        str(path): plain(description)
        for paths, descriptions in physics.values()
        for path, description in zip(paths, descriptions, strict=True)
    },
    "masses": {
        str(prim.GetPath()): plain(
            [
                mass.GetMassAttr().Get(),
                mass.GetCenterOfMassAttr().Get(),
                mass.GetDiagonalInertiaAttr().Get(),
                mass.GetPrincipalAxesAttr().Get(),
            ]
        )
        for prim in prims
        if prim.HasAPI(UsdPhysics.MassAPI) and (mass := UsdPhysics.MassAPI(prim))
    },
    "meshes": {
        str(prim.GetPath()): seen(prim, end)
        for prim in prims
        if prim.IsA(UsdGeom.Mesh) and not prim.HasAPI(UsdPhysics.CollisionAPI)
    },
    "events": plain(list(stage.GetDefaultPrim().GetAttribute("kiln:events").Get() or ()))
    if stage.GetDefaultPrim().HasAttribute("kiln:events")
    else [],
}
print(json.dumps(found))
