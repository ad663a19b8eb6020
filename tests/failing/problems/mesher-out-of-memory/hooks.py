def measure(v):
    return {"f": v["height"]}
