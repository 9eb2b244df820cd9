local annotations = obj.metadata.annotations or {}
if annotations["argobridge.github.io/awaited"] == nil then
  return {status = "Healthy", message = ""}
end

local function inputs(spec)
  local source = (spec.sources or {})[1] or spec.source or {}
  for _, parameter in ipairs((source.plugin or {}).parameters or {}) do
    if parameter.name == "inputs" then
      return parameter.string
    end
  end
end

local status = obj.status or {}
local health, sync = status.health or {}, status.sync or {}
local isAutomated = (obj.spec.syncPolicy or {}).automated ~= nil
local phase = (status.operationState or {}).phase
if health.status == nil or obj.operation ~= nil or inputs(sync.comparedTo or {}) ~= inputs(obj.spec) then
  return {status = "Progressing", message = "The Application has not caught up with its parameters."}
elseif sync.status == "Unknown" or sync.status == "OutOfSync" and (phase == "Failed" or phase == "Error") then
  return {status = "Degraded", message = "The Application does not render, or its sync has failed."}
elseif sync.status == "OutOfSync" and isAutomated and phase == nil then
  return {status = "Progressing", message = "The Application has not synced yet."}
elseif health.status == "Healthy" or health.status == "Suspended" then
  return {status = "Healthy", message = ""}
end

-- A sync that waited for ever would keep all later commits from the parent.
local limit = os.date("!%Y-%m-%dT%H:%M:%SZ", os.time() - 300)
local since = (status.operationState or {}).finishedAt or health.lastTransitionTime
if health.status == "Degraded" or since ~= nil and since < limit then
  return {status = "Degraded", message = "The Application is " .. health.status .. "."}
end
return {status = "Progressing", message = "The Application is " .. health.status .. "."}
