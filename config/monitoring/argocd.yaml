# Teaches Argo CD the health of a campaign:
#   kubectl -n argocd patch configmap argocd-cm --patch-file argocd.yaml
data:
  resource.customizations.health.daybreak.email_DigestCampaign: |
    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "waiting for the operator"}
    end
    local conditions = {}
    for _, condition in ipairs(status.conditions or {}) do
      conditions[condition.type] = condition
    end
    local ready, stalled = conditions.Ready or {}, conditions.Stalled or {}
    if stalled.status == "True" then
      return {status = "Degraded", message = stalled.message}
    elseif obj.spec.suspend then
      return {status = "Suspended", message = "spec.suspend is true"}
    elseif ready.status == "True" then
      return {status = "Healthy", message = (conditions.Delivering or ready).message}
    end
    return {status = "Progressing", message = ready.message}
