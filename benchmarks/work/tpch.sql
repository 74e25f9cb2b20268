-- TPC-H's 22 questions with its validation parameters, in SQL that both engines take, over the column names of
-- Trino's connector. Results are cut at 100 rows, as a preview is. These are not audited TPC-H results.

-- 1: pricing summary
SELECT returnflag, linestatus, sum(quantity), sum(extendedprice), sum(extendedprice * (1 - discount)),
  sum(extendedprice * (1 - discount) * (1 + tax)), avg(quantity), avg(extendedprice), avg(discount), count(*)
FROM lineitem WHERE shipdate <= DATE '1998-09-02' GROUP BY 1, 2 ORDER BY 1, 2;

-- 2: cheapest supplier
WITH offers AS (
  SELECT ps.partkey, ps.supplycost, s.acctbal, s.name, n.name AS nation, s.address, s.phone, s.comment
  FROM partsupp ps JOIN supplier s ON s.suppkey = ps.suppkey JOIN nation n ON n.nationkey = s.nationkey
    JOIN region r ON r.regionkey = n.regionkey
  WHERE r.name = 'EUROPE')
SELECT o.acctbal, o.name, o.nation, p.partkey, p.mfgr, o.address, o.phone, o.comment
FROM part p JOIN offers o ON o.partkey = p.partkey
WHERE p.size = 15 AND p.type LIKE '%BRASS'
  AND o.supplycost = (SELECT min(rival.supplycost) FROM offers rival WHERE rival.partkey = p.partkey)
ORDER BY 1 DESC, 3, 2, 4 LIMIT 100;

-- 3: shipping priority
SELECT l.orderkey, sum(l.extendedprice * (1 - l.discount)), o.orderdate, o.shippriority
FROM lineitem l JOIN orders o ON o.orderkey = l.orderkey JOIN customer c ON c.custkey = o.custkey
WHERE c.mktsegment = 'BUILDING' AND o.orderdate < DATE '1995-03-15' AND l.shipdate > DATE '1995-03-15'
GROUP BY 1, 3, 4 ORDER BY 2 DESC, 3 LIMIT 10;

-- 4: late orders by priority
SELECT orderpriority, count(*) FROM orders o
WHERE orderdate BETWEEN DATE '1993-07-01' AND DATE '1993-09-30'
  AND EXISTS (SELECT 1 FROM lineitem l WHERE l.orderkey = o.orderkey AND l.commitdate < l.receiptdate)
GROUP BY 1 ORDER BY 1;

-- 5: local suppliers' volume
SELECT n.name, sum(l.extendedprice * (1 - l.discount))
FROM lineitem l JOIN orders o ON o.orderkey = l.orderkey JOIN customer c ON c.custkey = o.custkey
  JOIN supplier s ON s.suppkey = l.suppkey AND s.nationkey = c.nationkey
  JOIN nation n ON n.nationkey = s.nationkey JOIN region r ON r.regionkey = n.regionkey
WHERE r.name = 'ASIA' AND o.orderdate BETWEEN DATE '1994-01-01' AND DATE '1994-12-31'
GROUP BY 1 ORDER BY 2 DESC;

-- 6: revenue without discounts
SELECT sum(extendedprice * discount) FROM lineitem
WHERE shipdate BETWEEN DATE '1994-01-01' AND DATE '1994-12-31' AND discount BETWEEN 0.05 AND 0.07 AND quantity < 24;

-- 7: shipping between two nations
SELECT seller.name, buyer.name, year(l.shipdate), sum(l.extendedprice * (1 - l.discount))
FROM lineitem l JOIN supplier s ON s.suppkey = l.suppkey JOIN nation seller ON seller.nationkey = s.nationkey
  JOIN orders o ON o.orderkey = l.orderkey JOIN customer c ON c.custkey = o.custkey
  JOIN nation buyer ON buyer.nationkey = c.nationkey
WHERE (seller.name = 'FRANCE' AND buyer.name = 'GERMANY' OR seller.name = 'GERMANY' AND buyer.name = 'FRANCE')
  AND l.shipdate BETWEEN DATE '1995-01-01' AND DATE '1996-12-31'
GROUP BY 1, 2, 3 ORDER BY 1, 2, 3;

-- 8: a nation's market share
SELECT year(o.orderdate),
  sum(if(seller.name = 'BRAZIL', l.extendedprice * (1 - l.discount), 0)) / sum(l.extendedprice * (1 - l.discount))
FROM lineitem l JOIN part p ON p.partkey = l.partkey JOIN orders o ON o.orderkey = l.orderkey
  JOIN customer c ON c.custkey = o.custkey JOIN nation buyer ON buyer.nationkey = c.nationkey
  JOIN region r ON r.regionkey = buyer.regionkey
  JOIN supplier s ON s.suppkey = l.suppkey JOIN nation seller ON seller.nationkey = s.nationkey
WHERE r.name = 'AMERICA' AND p.type = 'ECONOMY ANODIZED STEEL'
  AND o.orderdate BETWEEN DATE '1995-01-01' AND DATE '1996-12-31'
GROUP BY 1 ORDER BY 1;

-- 9: profit by product type
SELECT n.name, year(o.orderdate), sum(l.extendedprice * (1 - l.discount) - ps.supplycost * l.quantity)
FROM lineitem l JOIN part p ON p.partkey = l.partkey
  JOIN partsupp ps ON ps.partkey = l.partkey AND ps.suppkey = l.suppkey JOIN orders o ON o.orderkey = l.orderkey
  JOIN supplier s ON s.suppkey = l.suppkey JOIN nation n ON n.nationkey = s.nationkey
WHERE p.name LIKE '%green%' GROUP BY 1, 2 ORDER BY 1, 2 DESC LIMIT 100;

-- 10: returned items
SELECT c.custkey, c.name, sum(l.extendedprice * (1 - l.discount)), c.acctbal, n.name, c.address, c.phone, c.comment
FROM lineitem l JOIN orders o ON o.orderkey = l.orderkey JOIN customer c ON c.custkey = o.custkey
  JOIN nation n ON n.nationkey = c.nationkey
WHERE l.returnflag = 'R' AND o.orderdate BETWEEN DATE '1993-10-01' AND DATE '1993-12-31'
GROUP BY 1, 2, 4, 5, 6, 7, 8 ORDER BY 3 DESC LIMIT 20;

-- 11: important stock
WITH stock AS (
  SELECT ps.partkey, ps.supplycost * ps.availqty AS worth
  FROM partsupp ps JOIN supplier s ON s.suppkey = ps.suppkey JOIN nation n ON n.nationkey = s.nationkey
  WHERE n.name = 'GERMANY')
SELECT partkey, sum(worth) FROM stock GROUP BY 1 HAVING sum(worth) > (SELECT sum(worth) * 0.0001 FROM stock)
ORDER BY 2 DESC LIMIT 100;

-- 12: shipping modes and priority
SELECT l.shipmode, count_if(o.orderpriority IN ('1-URGENT', '2-HIGH')),
  count_if(o.orderpriority NOT IN ('1-URGENT', '2-HIGH'))
FROM orders o JOIN lineitem l ON l.orderkey = o.orderkey
WHERE l.shipmode IN ('MAIL', 'SHIP') AND l.shipdate < l.commitdate AND l.commitdate < l.receiptdate
  AND l.receiptdate BETWEEN DATE '1994-01-01' AND DATE '1994-12-31'
GROUP BY 1 ORDER BY 1;

-- 13: customers by number of orders
WITH counted AS (
  SELECT c.custkey, count(o.orderkey) AS placed
  FROM customer c LEFT JOIN orders o ON o.custkey = c.custkey AND o.comment NOT LIKE '%special%requests%' GROUP BY 1)
SELECT placed, count(*) FROM counted GROUP BY 1 ORDER BY 2 DESC, 1 DESC;

-- 14: a promotion's effect
SELECT 100 * sum(if(p.type LIKE 'PROMO%', l.extendedprice * (1 - l.discount), 0)) / sum(l.extendedprice * (1 - l.discount))
FROM lineitem l JOIN part p ON p.partkey = l.partkey WHERE l.shipdate BETWEEN DATE '1995-09-01' AND DATE '1995-09-30';

-- 15: top supplier. The sums are decimals, since two sums of the same doubles need not be equal.
WITH earned AS (
  SELECT suppkey, sum(CAST(extendedprice * (1 - discount) AS decimal(18, 4))) AS revenue FROM lineitem
  WHERE shipdate BETWEEN DATE '1996-01-01' AND DATE '1996-03-31' GROUP BY 1)
SELECT s.suppkey, s.name, s.address, s.phone, e.revenue FROM supplier s JOIN earned e ON e.suppkey = s.suppkey
WHERE e.revenue = (SELECT max(revenue) FROM earned) ORDER BY 1;

-- 16: suppliers for each kind of part
SELECT p.brand, p.type, p.size, count(DISTINCT ps.suppkey) FROM partsupp ps JOIN part p ON p.partkey = ps.partkey
WHERE p.brand <> 'Brand#45' AND p.type NOT LIKE 'MEDIUM POLISHED%' AND p.size IN (3, 9, 14, 19, 23, 36, 45, 49)
  AND ps.suppkey NOT IN (SELECT suppkey FROM supplier WHERE comment LIKE '%Customer%Complaints%')
GROUP BY 1, 2, 3 ORDER BY 4 DESC, 1, 2, 3 LIMIT 100;

-- 17: revenue of small orders
SELECT sum(l.extendedprice) / 7 FROM lineitem l JOIN part p ON p.partkey = l.partkey
WHERE p.brand = 'Brand#23' AND p.container = 'MED BOX'
  AND l.quantity < (SELECT 0.2 * avg(other.quantity) FROM lineitem other WHERE other.partkey = p.partkey);

-- 18: large orders
SELECT c.name, c.custkey, o.orderkey, o.orderdate, o.totalprice, sum(l.quantity)
FROM lineitem l JOIN orders o ON o.orderkey = l.orderkey JOIN customer c ON c.custkey = o.custkey
WHERE o.orderkey IN (SELECT orderkey FROM lineitem GROUP BY 1 HAVING sum(quantity) > 300)
GROUP BY 1, 2, 3, 4, 5 ORDER BY 5 DESC, 4 LIMIT 100;

-- 19: discounted revenue
SELECT sum(l.extendedprice * (1 - l.discount)) FROM lineitem l JOIN part p ON p.partkey = l.partkey
WHERE l.shipmode IN ('AIR', 'AIR REG') AND l.shipinstruct = 'DELIVER IN PERSON' AND (
  p.brand = 'Brand#12' AND p.container IN ('SM CASE', 'SM BOX', 'SM PACK', 'SM PKG')
    AND l.quantity BETWEEN 1 AND 11 AND p.size BETWEEN 1 AND 5
  OR p.brand = 'Brand#23' AND p.container IN ('MED BAG', 'MED BOX', 'MED PKG', 'MED PACK')
    AND l.quantity BETWEEN 10 AND 20 AND p.size BETWEEN 1 AND 10
  OR p.brand = 'Brand#34' AND p.container IN ('LG CASE', 'LG BOX', 'LG PACK', 'LG PKG')
    AND l.quantity BETWEEN 20 AND 30 AND p.size BETWEEN 1 AND 15);

-- 20: suppliers with surplus stock
SELECT s.name, s.address FROM supplier s JOIN nation n ON n.nationkey = s.nationkey
WHERE n.name = 'CANADA' AND s.suppkey IN (
  SELECT ps.suppkey FROM partsupp ps
  WHERE ps.partkey IN (SELECT partkey FROM part WHERE name LIKE 'forest%') AND ps.availqty > (
    SELECT 0.5 * sum(l.quantity) FROM lineitem l
    WHERE l.partkey = ps.partkey AND l.suppkey = ps.suppkey
      AND l.shipdate BETWEEN DATE '1994-01-01' AND DATE '1994-12-31'))
ORDER BY 1 LIMIT 100;

-- 21: suppliers who alone kept an order waiting
SELECT s.name, count(*)
FROM lineitem l JOIN supplier s ON s.suppkey = l.suppkey JOIN nation n ON n.nationkey = s.nationkey
  JOIN orders o ON o.orderkey = l.orderkey
WHERE n.name = 'SAUDI ARABIA' AND o.orderstatus = 'F' AND l.receiptdate > l.commitdate
  AND EXISTS (SELECT 1 FROM lineitem other WHERE other.orderkey = l.orderkey AND other.suppkey <> l.suppkey)
  AND NOT EXISTS (
    SELECT 1 FROM lineitem late
    WHERE late.orderkey = l.orderkey AND late.suppkey <> l.suppkey AND late.receiptdate > late.commitdate)
GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 100;

-- 22: customers who have yet to order
WITH reachable AS (
  SELECT custkey, acctbal, substr(phone, 1, 2) AS country FROM customer
  WHERE substr(phone, 1, 2) IN ('13', '17', '18', '23', '29', '30', '31'))
SELECT country, count(*), sum(acctbal) FROM reachable c
WHERE acctbal > (SELECT avg(acctbal) FROM reachable WHERE acctbal > 0)
  AND NOT EXISTS (SELECT 1 FROM orders o WHERE o.custkey = c.custkey)
GROUP BY 1 ORDER BY 1;
