-- Makes wrk send each request of a file once, in order. A line before each gives its length.
local requests, reserved, sent, answered, accepted = {}, 0, 0, 0, 0
local NEVER_MS = 3600000

function init(arguments)
  local file = assert(io.open(arguments[1], "rb"))
  for length in file:lines() do
    requests[#requests + 1] = file:read(tonumber(length))
  end
  file:close()
end

function delay()
  reserved = reserved + 1
  return reserved <= #requests and 0 or NEVER_MS
end

function request()
  -- Before it starts, wrk asks for one request that it only inspects.
  if reserved > 0 then sent = sent + 1 end
  return requests[math.max(sent, 1)]
end

function response(status)
  answered = answered + 1
  if status >= 200 and status < 300 then accepted = accepted + 1 end
  if answered == #requests then
    io.write("accepted ", accepted, "\n")
    io.flush()
    wrk.thread:stop()
  end
end

function done(summary, latency)
  io.write("microseconds ", summary.duration, " ", latency:percentile(99), "\n")
end
