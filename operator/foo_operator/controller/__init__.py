"""The loop around the domain's decisions. Start with `reconcile`.

watch ─▶ cache ─▶ triggers ─▶ queue of keys ─▶ reconcile ─▶ writer ─▶ API server
"""
