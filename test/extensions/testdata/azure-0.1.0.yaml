# The status of one ExternalResource as version 0.1.0 stored it: settled, and amid an operation of each polling style.
at once:
  claim: $CLAIM
  id: $ID
  appliedHash: 1badd01eda9119a475802335f3946cd901be7e0231e11516f95ee0d54e30e50d
  observedHash: ef0d2adcc72094b419f67629db19d8a69483e6ab1b448779be67f095a5fcd1b7
Azure-AsyncOperation:
  claim: $CLAIM
  id: $ID
  operation:
    kind: Apply
    generation: 1
    hash: 1badd01eda9119a475802335f3946cd901be7e0231e11516f95ee0d54e30e50d
    token: '{"type":"armOperation","token":{"asyncURL":"$OPERATION?api-version=1","locURL":"","origURL":"$SERVER$ID?api-version=2023-05-01","method":"PUT","finalState":"","state":"InProgress"}}'
Location:
  claim: $CLAIM
  id: $ID
  operation:
    kind: Apply
    generation: 1
    hash: 1badd01eda9119a475802335f3946cd901be7e0231e11516f95ee0d54e30e50d
    token: '{"type":"armOperation","token":{"type":"loc","pollURL":"$OPERATION?api-version=1","state":"InProgress"}}'
provisioningState:
  claim: $CLAIM
  id: $ID
  operation:
    kind: Apply
    generation: 1
    hash: 1badd01eda9119a475802335f3946cd901be7e0231e11516f95ee0d54e30e50d
    token: '{"type":"armOperation","token":{"type":"body","pollURL":"$SERVER$ID?api-version=2023-05-01","state":"Updating"}}'
