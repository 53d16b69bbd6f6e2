-- The server's half of a lease: one renewal, in one step. See apf_lease.h.
--
-- A replica's claim covers all that it may use until it renews again: what it
-- says it holds, or what it is granted if that is more. A claim grows only into
-- seats that nobody claims, which keeps the budget. The plan says who should
-- have how many, and may be a little out of date without harm.
--
-- The key is a hash with a record for each replica, and one for the fleet.
-- Returns the grant, the number of replicas, and the budget.

local key, id = KEYS[1], ARGV[1]
local number = string.gmatch(ARGV[2], '%d+')
local sequence, held, wanted = number() + 0, number() + 0, number() + 0
local seats, replicas = number() + 0, number() + 0
local lease_ms, leaving = number() + 0, number() == '1'

-- A claim outlives its lease by the silence that counts as an outage, so no
-- jump of this clock ends a claim before its lease.
local SILENCE_MS = lease_ms / 2
local CLAIM_MS = lease_ms + SILENCE_MS
local GATHER_MS = 5 * lease_ms

local FLEET = 'apf-fleet-1'
local FLEET_FIELDS = { 'heard_ms', 'began_ms', 'planned_ms', 'gathering',
    'size', 'claimed', 'budget', 'reserved', 'least', 'most', 'bonus', 'turn',
    'last_rank' }
local REPLICA_FIELDS = { 'heard_ms', 'sequence', 'claim', 'wanted', 'seats' }

local floor, max, min = math.floor, math.max, math.min

local time = redis.call('TIME')
local now_ms = time[1] * 1000 + floor(time[2] / 1000)

---@alias Record table<string, integer>

---@param text string|false
---@param fields string[]
---@return Record
local function decode(text, fields)
    local record, words = {}, string.gmatch(text or '', '%S+')

    for _, field in ipairs(fields) do
        record[field] = tonumber(words() or 0)
    end

    return record
end

---@param name string
---@param record Record
---@param fields string[]
local function store(name, record, fields)
    local words = {}

    for i, field in ipairs(fields) do
        words[i] = record[field]
    end

    redis.call('HSET', key, name, table.concat(words, ' '))
end

-- Orders replicas for the seats that do not divide evenly.
---@param name string
---@param turn integer
---@return integer
local function rank(name, turn)
    return (tonumber(string.sub(name, 1, 8), 16) + turn * 2654435769) % 2 ^ 32
end

-- Drops the claims that have run out, and sums up the rest.
---@param fleet Record
---@param frozen boolean
---@return table<string, Record>
local function call_roll(fleet, frozen)
    local all, members = redis.call('HGETALL', key), {}

    fleet.size, fleet.claimed, fleet.budget = 0, 0, seats

    for i = 1, #all, 2 do
        local member = all[i] ~= FLEET and decode(all[i + 1], REPLICA_FIELDS)

        if member and (frozen or math.abs(now_ms - member.heard_ms) <= CLAIM_MS)
        then
            members[all[i]] = member
            fleet.size = fleet.size + 1
            fleet.claimed = fleet.claimed + member.claim
            fleet.budget = min(fleet.budget, member.seats)
        elseif member then
            redis.call('HDEL', key, all[i])
        end
    end

    return members
end

-- Max-min fairness: each gets what it wants, up to a common most. Seats that
-- nobody wants are spread evenly as a bonus, ready for the next burst.
---@param fleet Record
---@param members table<string, Record>
local function divide(fleet, members)
    local left, wishes, ranks = fleet.budget - fleet.reserved, {}, {}

    -- With more replicas than seats, the busy ones take turns.
    fleet.least = fleet.size <= left and 1 or 0
    fleet.turn = fleet.least == 0 and floor(now_ms / 1000) % 65536 or 0
    fleet.most, fleet.bonus = fleet.budget, 0

    for _, member in pairs(members) do
        wishes[#wishes + 1] = max(member.wanted, fleet.least)
    end

    table.sort(wishes)

    local sharers = #wishes

    while sharers > 0 and wishes[#wishes - sharers + 1] * sharers <= left do
        left = left - wishes[#wishes - sharers + 1]
        sharers = sharers - 1
    end

    if sharers > 0 then
        fleet.most = floor(left / sharers)
    else
        fleet.bonus = floor(left / max(fleet.size, 1))
    end

    for name, member in pairs(members) do
        if sharers == 0 or member.wanted > fleet.most then
            ranks[#ranks + 1] = rank(name, fleet.turn)
        end
    end

    table.sort(ranks)
    fleet.last_rank = ranks[left % max(#ranks, 1)] or -1
end

---@param fleet Record
---@param frozen boolean
local function plan(fleet, frozen)
    local members = call_roll(fleet, frozen)

    if not frozen
        and (fleet.size >= replicas or now_ms - fleet.began_ms > GATHER_MS)
    then
        fleet.gathering = 0
    end

    -- Those yet to be heard from may be running without a lease.
    fleet.reserved = fleet.gathering * max(replicas - fleet.size, 0)
        * floor(fleet.budget / replicas)
    fleet.planned_ms = now_ms

    divide(fleet, members)
end

---@param fleet Record
---@param frozen boolean
---@return integer
local function grant(fleet, frozen)
    local due = min(max(wanted, fleet.least), fleet.most) + fleet.bonus

    if rank(id, fleet.turn) <= fleet.last_rank
        and (wanted > fleet.most or fleet.most == fleet.budget)
    then
        due = due + 1
    end

    if frozen then
        return min(held, max(due, floor(fleet.budget / replicas)), fleet.budget)
    end

    local unclaimed = max(fleet.budget - fleet.reserved - fleet.claimed, 0)

    return min(due, held + unclaimed, fleet.budget)
end

local stored = redis.call('HMGET', key, FLEET, id)

if not stored[1] and redis.call('EXISTS', key) == 1 then
    return { err = 'ERR the key holds other data: choose another with key=' }
end

local fleet = decode(stored[1], FLEET_FIELDS)
local own = decode(stored[2], REPLICA_FIELDS)

-- Overtaken on its way. Its sender no longer listens.
if sequence <= own.sequence then
    return { 0, fleet.size, fleet.budget }
end

-- After an outage, or with no memory, there may be leases that are not on
-- record. No claim grows or ends until those have been reported or run out.
if fleet.size == 0 or now_ms < fleet.heard_ms
    or now_ms - fleet.heard_ms > SILENCE_MS
then
    fleet.began_ms, fleet.gathering, fleet.planned_ms = now_ms, 1, 0
end

local frozen = now_ms - fleet.began_ms <= lease_ms
local granted = 0

if leaving then
    redis.call('HDEL', key, id)
    plan(fleet, frozen)
else
    -- A plan reads every record, so a larger fleet makes one less often.
    local is_due = own.seats ~= seats or now_ms - fleet.planned_ms >= fleet.size
        or frozen ~= (fleet.planned_ms - fleet.began_ms <= lease_ms)

    fleet.claimed = fleet.claimed - own.claim + held
    own = { heard_ms = now_ms, sequence = sequence, claim = held,
        wanted = wanted, seats = seats }

    if is_due then
        store(id, own, REPLICA_FIELDS)
        plan(fleet, frozen)
    end

    granted = grant(fleet, frozen)
    own.claim = max(held, granted)
    fleet.claimed = fleet.claimed + own.claim - held
    store(id, own, REPLICA_FIELDS)
end

fleet.heard_ms = now_ms
store(FLEET, fleet, FLEET_FIELDS)
redis.call('PEXPIRE', key, GATHER_MS)

return { granted, fleet.size, fleet.budget }
