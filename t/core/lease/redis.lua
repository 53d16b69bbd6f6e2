-- A Redis with one hash. Takes a script, and returns a function that runs it.

local script = ...
local hash, now_ms, expires_ms = {}, 0, math.huge

local commands = {
    TIME = function()
        return { tostring(math.floor(now_ms / 1000)),
            tostring(now_ms % 1000 * 1000) }
    end,
    EXISTS = function() return next(hash) and 1 or 0 end,
    HMGET = function(_, a, b) return { hash[a] or false, hash[b] or false } end,
    HSET = function(_, field, value) hash[field] = value end,
    HDEL = function(_, field) hash[field] = nil end,
    PEXPIRE = function(_, ms) expires_ms = now_ms + ms end,
    HGETALL = function()
        local all = {}

        for field, value in pairs(hash) do
            all[#all + 1] = field
            all[#all + 1] = value
        end

        return all
    end,
}

local globals = setmetatable({
    KEYS = { 'key' },
    redis = { call = function(name, ...) return commands[name](...) end },
}, { __index = _G })

setfenv(script, globals)

return function(clock_ms, ...)
    now_ms, globals.ARGV = clock_ms, { ... }

    if now_ms > expires_ms then
        hash = {}
    end

    local reply = script()

    assert(#reply == 3 and reply[1] >= 0 and reply[1] % 1 == 0, reply.err)

    return unpack(reply)
end
